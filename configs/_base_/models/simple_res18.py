# SimpleBaseline at 256x192, tested without flipping, as in the Cons, Dual, SSPCM and MultiAugs papers.
_base_ = "resnet_heatmaps.py"
model = dict(
    estimator=dict(
        head=dict(
            in_channels=512, decoder=dict(type="MSRAHeatmap", input_size=(192, 256), heatmap_size=(48, 64), sigma=2)
        ),
        test_cfg=dict(flip_test=False, shift_heatmap=True),
    )
)
