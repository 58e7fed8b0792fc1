# As long as the Cons and Dual paper trains on 1,000 people.
_base_ = "coco_1k.py"
train_cfg = dict(max_epochs=70)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(50 / 70, 60 / 70))]
