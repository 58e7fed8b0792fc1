_base_ = [
    "../_base_/datasets/mouse.py",
    "../_base_/models/res18.py",
    "../_base_/schedules/short.py",
    "../_base_/runtime.py",
]
# One view a step halves the cost. The paper's weight of 20 is for runs forty times longer.
model = dict(
    type="MDSs",
    views=1,
    unlabeled_weight=dict(weight=5, length=0.1),
    estimator=dict(head=dict(out_channels=_base_.num_keypoints)),
)
