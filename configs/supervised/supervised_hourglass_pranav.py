# Published: 9.39 / 0.485 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_pranav.py"
model = dict(type="Supervised", labeled_weight=10)
train_dataloader = dict(sampler=dict(unlabeled_share=0))
