_base_ = ["../datasets/pranav.py", "mdss_paper.py"]
keypoints = _base_.num_keypoints
model = dict(estimator=dict(backbone=dict(num_keypoints=keypoints), head=dict(out_channels=keypoints)))
train_dataloader = _base_.paper_loader
