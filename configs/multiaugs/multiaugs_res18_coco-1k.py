# Published: 49.7 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_1k.py"
model = dict(type="MultiAugs", paths=["JC", "JO", "JOCO", "JCCM"])
train_cfg = dict(max_epochs=30)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(20 / 30, 25 / 30))]
