# Published: 5.18 / 0.482 (error in px / PCK@0.2). Ours: not run.
_base_ = [
    "../_base_/datasets/mouse.py",
    "../_base_/datasets/mdss_paper_views.py",
    "../_base_/models/hourglass.py",
    "../_base_/schedules/mdss_paper.py",
    "../_base_/runtime.py",
]
model = dict(
    type="Cons",
    ema_teacher=True,
    student_view=_base_.eha_view,
    labeled_weight=10,
    unlabeled_weight=dict(weight=20, length=0.1),
    estimator=dict(backbone=dict(num_keypoints=_base_.num_keypoints), head=dict(out_channels=_base_.num_keypoints)),
)
train_dataloader = _base_.paper_loader
