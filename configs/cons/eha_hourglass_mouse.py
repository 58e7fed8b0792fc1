# Published: 5.18 / 0.482 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_mouse.py"
model = _base_.eha
