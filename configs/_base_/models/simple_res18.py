# SimpleBaseline at 256x192, tested without flipping, as in the Cons, Dual, SSPCM and MultiAugs papers.
model = dict(
    estimator=dict(
        type="TopdownPoseEstimator",
        data_preprocessor=dict(
            type="PoseDataPreprocessor", mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], bgr_to_rgb=True
        ),
        backbone=dict(
            type="ResNet", depth=18, init_cfg=dict(type="Pretrained", checkpoint="hf://timm/resnet18.a1_in1k")
        ),
        head=dict(
            type="HeatmapHead",
            in_channels=512,
            out_channels=17,
            loss=dict(type="KeypointMSELoss", use_target_weight=True),
            decoder=dict(type="MSRAHeatmap", input_size=(192, 256), heatmap_size=(48, 64), sigma=2),
        ),
        test_cfg=dict(flip_test=False, flip_mode="heatmap", shift_heatmap=True),
    )
)
