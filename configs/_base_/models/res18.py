# ResNet-18 under a narrow feature pyramid, with heatmaps at half the input's size. The neck is mmdet's because its
# finest level comes last, where mmpose's head looks.
model = dict(
    estimator=dict(
        type="TopdownPoseEstimator",
        data_preprocessor=dict(
            type="PoseDataPreprocessor", mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], bgr_to_rgb=True
        ),
        backbone=dict(
            type="ResNet",
            depth=18,
            out_indices=(0, 1, 2, 3),
            init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet18.a1_in1k"),
        ),
        neck=dict(
            type="mmdet.YOLOV3Neck", num_scales=4, in_channels=[512, 256, 128, 64], out_channels=[128, 64, 64, 32]
        ),
        head=dict(
            type="HeatmapHead",
            in_channels=32,
            out_channels=17,
            deconv_out_channels=(32,),
            deconv_kernel_sizes=(4,),
            loss=dict(type="KeypointMSELoss", use_target_weight=True),
            decoder=dict(type="UDPHeatmap", input_size=(128, 128), heatmap_size=(64, 64), sigma=5 / 3),
        ),
        test_cfg=dict(flip_test=True, flip_mode="heatmap", shift_heatmap=False),
    )
)
