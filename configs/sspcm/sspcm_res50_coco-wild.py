# Published: 74.2 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_wild_res50.py"
model = dict(type="SSPCM", snapshot_interval="epoch")
