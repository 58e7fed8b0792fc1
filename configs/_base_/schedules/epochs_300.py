_base_ = "epochs_100.py"
train_cfg = dict(max_epochs=300)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(220 / 300, 260 / 300))]
