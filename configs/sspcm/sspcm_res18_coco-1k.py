# Published: 46.9 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_1k.py"
model = dict(type="SSPCM", snapshot_interval="epoch")
