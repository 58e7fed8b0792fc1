# Published: 60.7 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_10k.py"
model = dict(type="SSPCM", snapshot_interval="epoch")
