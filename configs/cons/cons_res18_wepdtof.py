# No verified published figure. Ours: not run.
_base_ = [
    "../_base_/datasets/wepdtof.py",
    "../_base_/models/simple_res18.py",
    "../_base_/schedules/epochs_100.py",
    "../_base_/runtime.py",
]
model = dict(type="Cons", estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
