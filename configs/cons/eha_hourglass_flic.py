# Published: 32.67 / 0.428 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_flic.py"
model = _base_.eha
