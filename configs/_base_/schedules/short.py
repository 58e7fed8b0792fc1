# Minutes on a CPU.
train_cfg = dict(type="SemiTrainLoop", max_iters=600, val_interval=500)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=2.5e-3, betas=(0.9, 0.95), weight_decay=0.01))
param_scheduler = [dict(type="RunLengthLR", warmup=0.1, cooldown=0.4)]
auto_scale_lr = dict(base_batch_size=16)
