# No published figure. Ours: not run.
_base_ = "../_base_/protocols/coco_wild_res50.py"
model = dict(type="Cons")
