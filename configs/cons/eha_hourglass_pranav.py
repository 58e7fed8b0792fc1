# Published: 7.18 / 0.502 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_pranav.py"
model = _base_.eha
