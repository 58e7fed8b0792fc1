# Published: 77.2 AP. Ours: not run.
_base_ = [
    "../_base_/datasets/coco_wild.py",
    "../_base_/models/hrnet_w48.py",
    "../_base_/schedules/epochs_100.py",
    "../_base_/runtime.py",
]
model = dict(type="Supervised", estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
train_dataloader = dict(batch_size=16)
train_cfg = dict(max_epochs=300)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(220 / 300, 260 / 300))]
