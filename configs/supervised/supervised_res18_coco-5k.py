# Published: 46.4 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_5k.py"
model = dict(type="Supervised")
