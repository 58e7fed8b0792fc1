# For the demo: the same design at a quarter of the width, untrained, on 64x64 pixels.
_base_ = "res18.py"
model = dict(
    estimator=dict(
        backbone=dict(base_channels=16, stem_channels=16, zero_init_residual=False, init_cfg=None),
        neck=dict(in_channels=[128, 64, 32, 16], out_channels=[32, 32, 32, 32]),
        head=dict(decoder=dict(input_size=(64, 64), heatmap_size=(32, 32), sigma=4 / 3)),
    )
)
