# ResNet-18 under a narrow feature pyramid, with heatmaps at half the input's size. The neck is mmdet's because its
# finest level comes last, where mmpose's head looks.
_base_ = "resnet_heatmaps.py"
model = dict(
    estimator=dict(
        backbone=dict(out_indices=(0, 1, 2, 3)),
        neck=dict(
            type="mmdet.YOLOV3Neck", num_scales=4, in_channels=[512, 256, 128, 64], out_channels=[128, 64, 64, 32]
        ),
        head=dict(
            in_channels=32,
            deconv_out_channels=(32,),
            deconv_kernel_sizes=(4,),
            decoder=dict(type="UDPHeatmap", input_size=(128, 128), heatmap_size=(64, 64), sigma=5 / 3),
        ),
        test_cfg=dict(flip_test=True, shift_heatmap=False),
    )
)
