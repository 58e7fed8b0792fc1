# Published: 29.70 / 0.477 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_flic.py"
model = dict(type="Supervised", labeled_weight=10)
train_dataloader = dict(sampler=dict(unlabeled_share=0))
