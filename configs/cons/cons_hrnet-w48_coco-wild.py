# No published figure. Ours: not run.
_base_ = "../_base_/protocols/coco_wild_hrnet_w48.py"
model = dict(type="Cons")
