# Published: 93.0 PCKh@0.5 on MPII's test set; this config scores val. Ours: not run.
_base_ = [
    "../_base_/datasets/mpii_aic.py",
    "../_base_/models/hrnet_w32.py",
    "../_base_/schedules/epochs_100.py",
    "../_base_/runtime.py",
]
model = dict(type="Dual", estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
train_dataloader = dict(batch_size=32)
train_cfg = dict(max_epochs=300)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(220 / 300, 260 / 300))]
