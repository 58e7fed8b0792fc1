_base_ = ["../datasets/flic_frames.py", "mdss_paper.py"]
keypoints = _base_.num_keypoints
model = dict(estimator=dict(backbone=dict(num_keypoints=keypoints), head=dict(out_channels=keypoints)))
train_dataloader = _base_.paper_loader
train_cfg = dict(max_iters=250_000, val_interval=25_000)
