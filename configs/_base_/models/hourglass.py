# The MDSs paper's 3-stack Hourglass, from scratch. Its stacks give heatmaps, so the backbone needs num_keypoints.
model = dict(
    estimator=dict(
        type="TopdownPoseEstimator",
        data_preprocessor=dict(type="PoseDataPreprocessor", mean=[127.5] * 3, std=[255] * 3),
        backbone=dict(type="PreActHourglass", num_keypoints=9),
        head=dict(
            type="CPMHead",
            in_channels=9,
            out_channels=9,
            num_stages=3,
            final_layer=None,
            loss=dict(type="KeypointMSELoss", use_target_weight=True),
            decoder=dict(
                type="MSRAHeatmap",
                input_size=(256, 256),
                heatmap_size=(64, 64),
                sigma=3,
                unbiased=True,
                blur_kernel_size=17,
            ),
        ),
        test_cfg=dict(flip_test=False),
    )
)
