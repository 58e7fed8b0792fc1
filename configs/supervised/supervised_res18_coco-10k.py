# Published: 51.1 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_10k.py"
model = dict(type="Supervised")
