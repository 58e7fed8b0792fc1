# 500 epochs of 50 steps, at a constant rate.
train_cfg = dict(type="SemiTrainLoop", max_iters=25_000, val_interval=2500)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=2.5e-4))
auto_scale_lr = dict(base_batch_size=2)
