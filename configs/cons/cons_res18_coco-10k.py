# Published: 57.3 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_10k.py"
model = dict(type="Cons")
