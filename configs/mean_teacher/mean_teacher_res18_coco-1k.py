# No paper has Mean Teacher on COCO: this is Cons with an EMA teacher. Ours: not run.
_base_ = "../_base_/protocols/coco_1k_70_epochs.py"
model = dict(type="Cons", ema_teacher=True)
