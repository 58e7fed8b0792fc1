# Published: 60.7 AP. Ours: not run.
_base_ = "sspcm_res18_coco-1k.py"
train_dataloader = dict(dataset=dict(labeled_subset=dict(size=10000)))
