# An epoch is one pass over the unlabelled set. train_cfg.max_iters, if given, overrides max_epochs.
train_cfg = dict(type="SemiTrainLoop", max_epochs=100, val_interval=5000)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-3))
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(0.7, 0.9))]
auto_scale_lr = dict(base_batch_size=64)
