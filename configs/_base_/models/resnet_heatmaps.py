# What the ResNet models share. It lacks the head's input and decoder.
model = dict(
    estimator=dict(
        type="TopdownPoseEstimator",
        data_preprocessor=dict(
            type="PoseDataPreprocessor", mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], bgr_to_rgb=True
        ),
        backbone=dict(
            type="ResNet", depth=18, init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet18.a1_in1k")
        ),
        head=dict(type="HeatmapHead", out_channels=17, loss=dict(type="KeypointMSELoss", use_target_weight=True)),
        test_cfg=dict(flip_mode="heatmap"),
    )
)
