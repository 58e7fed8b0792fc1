# Published: 27.47 / 0.420 (error in px / PCK@0.2). Ours: not run.
_base_ = [
    "../_base_/datasets/flic_frames.py",
    "../_base_/datasets/mdss_paper_views.py",
    "../_base_/models/hourglass.py",
    "../_base_/schedules/mdss_paper.py",
    "../_base_/runtime.py",
]
model = dict(
    type="MDSs",
    relabel_interval=1 / 500,
    estimator=dict(backbone=dict(num_keypoints=_base_.num_keypoints), head=dict(out_channels=_base_.num_keypoints)),
)
train_dataloader = _base_.paper_loader
train_cfg = dict(max_iters=250_000, val_interval=25_000)
