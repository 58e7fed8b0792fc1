_base_ = [
    "../_base_/datasets/mouse.py",
    "../_base_/models/res18.py",
    "../_base_/schedules/short.py",
    "../_base_/runtime.py",
]
model = dict(type="Default", estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
