# Published: 74.2 AP. Ours: not run.
_base_ = [
    "../_base_/datasets/coco_wild.py",
    "../_base_/models/simple_res50.py",
    "../_base_/schedules/epochs_100.py",
    "../_base_/runtime.py",
]
model = dict(type="SSPCM", snapshot_interval="epoch", estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
train_cfg = dict(max_epochs=400)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(300 / 400, 350 / 400))]
