# Published: 4.75 / 0.627 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_mouse.py"
model = dict(type="MeanTeacher", min_confidence=None, unlabeled_weight=dict(weight=20, length=0.1))
