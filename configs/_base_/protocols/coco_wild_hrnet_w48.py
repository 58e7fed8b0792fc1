# All of COCO, and its unlabelled photos.
_base_ = ["../datasets/coco_wild.py", "../models/hrnet_w48.py", "../schedules/epochs_300.py", "../runtime.py"]
train_dataloader = dict(batch_size=16)
