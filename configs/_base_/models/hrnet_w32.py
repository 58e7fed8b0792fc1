_base_ = "simple_res18.py"
model = dict(
    estimator=dict(
        backbone=dict(
            _delete_=True,
            type="HRNet",
            extra=dict(
                stage1=dict(num_modules=1, num_branches=1, block="BOTTLENECK", num_blocks=(4,), num_channels=(64,)),
                stage2=dict(num_modules=1, num_branches=2, block="BASIC", num_blocks=(4, 4), num_channels=(32, 64)),
                stage3=dict(
                    num_modules=4, num_branches=3, block="BASIC", num_blocks=(4, 4, 4), num_channels=(32, 64, 128)
                ),
                stage4=dict(
                    num_modules=3,
                    num_branches=4,
                    block="BASIC",
                    num_blocks=(4, 4, 4, 4),
                    num_channels=(32, 64, 128, 256),
                ),
            ),
            init_cfg=dict(
                type="Pretrained",
                checkpoint="https://download.openmmlab.com/mmpose/pretrain_models/hrnet_w32-36af842e.pth",
            ),
        ),
        head=dict(in_channels=32, deconv_out_channels=None, decoder=dict(input_size=(256, 256), heatmap_size=(64, 64))),
    )
)
