_base_ = [
    "../_base_/datasets/mouse.py",
    "../_base_/models/res18.py",
    "../_base_/schedules/short.py",
    "../_base_/runtime.py",
]
# The paper's weight of 1 is for runs a hundred times longer.
model = dict(type="Dual", unlabeled_weight=0.2, estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
