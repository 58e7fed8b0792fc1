# Published: 6.54 / 0.554 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_pranav.py"
model = dict(type="MeanTeacher", min_confidence=None, unlabeled_weight=dict(weight=20, length=0.1))
