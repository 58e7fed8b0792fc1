# Published: 59.6 AP. Ours: not run.
_base_ = "dual_res18_coco-1k.py"
train_dataloader = dict(dataset=dict(labeled_subset=dict(size=10000)))
train_cfg = dict(max_epochs=100)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(70 / 100, 90 / 100))]
