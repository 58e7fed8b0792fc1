# Published: 5.29 / 0.583 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_mouse.py"
model = dict(type="Supervised", labeled_weight=10)
train_dataloader = dict(sampler=dict(unlabeled_share=0))
