_base_ = "coco_1k.py"
train_dataloader = dict(dataset=dict(labeled_subset=dict(size=5000)))
