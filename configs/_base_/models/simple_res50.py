_base_ = "simple_res18.py"
model = dict(
    estimator=dict(
        backbone=dict(depth=50, init_cfg=dict(checkpoint="hf://timm/resnet50.a1_in1k")), head=dict(in_channels=2048)
    )
)
