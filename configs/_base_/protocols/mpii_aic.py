# All of MPII, and AI Challenger without its labels.
_base_ = ["../datasets/mpii_aic.py", "../models/hrnet_w32.py", "../schedules/epochs_300.py", "../runtime.py"]
model = dict(estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
train_dataloader = dict(batch_size=32)
