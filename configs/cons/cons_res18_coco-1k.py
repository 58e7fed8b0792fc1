# Published: 42.1 AP. Ours: not run.
_base_ = "../_base_/protocols/coco_1k_70_epochs.py"
model = dict(type="Cons")
