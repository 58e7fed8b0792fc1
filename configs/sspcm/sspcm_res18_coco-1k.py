# Published: 46.9 AP. Ours: not run.
_base_ = [
    "../_base_/datasets/coco_1k.py",
    "../_base_/models/simple_res18.py",
    "../_base_/schedules/epochs_100.py",
    "../_base_/runtime.py",
]
model = dict(type="SSPCM", snapshot_interval="epoch", estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
