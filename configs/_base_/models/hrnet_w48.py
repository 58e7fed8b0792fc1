_base_ = "hrnet_w32.py"
model = dict(
    estimator=dict(
        backbone=dict(
            extra=dict(
                stage2=dict(num_channels=(48, 96)),
                stage3=dict(num_channels=(48, 96, 192)),
                stage4=dict(num_channels=(48, 96, 192, 384)),
            ),
            init_cfg=dict(checkpoint="https://download.openmmlab.com/mmpose/pretrain_models/hrnet_w48-8ef0771d.pth"),
        ),
        head=dict(in_channels=48, decoder=dict(input_size=(288, 384), heatmap_size=(72, 96), sigma=3)),
    )
)
