# Published: 57.5 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_5k.py"
model = dict(type="SSPCM", snapshot_interval="epoch")
