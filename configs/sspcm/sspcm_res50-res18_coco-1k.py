# ResNet-50 for A and B, ResNet-18 for C. No verified published figure. Ours: not run.
_base_ = "sspcm_res18_coco-1k.py"
res50 = dict(
    backbone=dict(depth=50, init_cfg=dict(checkpoint="hf://timm/resnet50.a1_in1k")), head=dict(in_channels=2048)
)
model = dict(estimator=res50, estimators=dict(c=_base_.model.estimator))
