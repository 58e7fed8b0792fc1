# Published: 6.54 / 0.554 (error in px / PCK@0.2). Ours: not run.
_base_ = [
    "../_base_/datasets/pranav.py",
    "../_base_/datasets/mdss_paper_views.py",
    "../_base_/models/hourglass.py",
    "../_base_/schedules/mdss_paper.py",
    "../_base_/runtime.py",
]
model = dict(
    type="MeanTeacher",
    estimator=dict(backbone=dict(num_keypoints=_base_.num_keypoints), head=dict(out_channels=_base_.num_keypoints)),
)
train_dataloader = _base_.paper_loader
