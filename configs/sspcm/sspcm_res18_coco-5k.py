# Published: 57.5 AP. Ours: not run.
_base_ = "sspcm_res18_coco-1k.py"
train_dataloader = dict(dataset=dict(labeled_subset=dict(size=5000)))
