# No paper has Mean Teacher on COCO: this is Cons with an EMA teacher. Ours: not run.
_base_ = [
    "../_base_/datasets/coco_1k.py",
    "../_base_/models/simple_res18.py",
    "../_base_/schedules/epochs_100.py",
    "../_base_/runtime.py",
]
model = dict(type="Cons", ema_teacher=True, estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
train_cfg = dict(max_epochs=70)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(50 / 70, 60 / 70))]
