# Any timm model under a feature pyramid: set backbone.name.
_base_ = "res18.py"
model = dict(
    estimator=dict(
        backbone=dict(
            _delete_=True,
            type="TimmPyramid",
            name="timm/vit_small_patch14_dinov2.lvd142m",
            input_size=(128, 128),
            init_cfg=dict(type="Pretrained"),
        ),
        neck=None,
        head=dict(in_channels=64),
    )
)
