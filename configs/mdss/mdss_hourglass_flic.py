# Published: 27.47 / 0.420 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_flic.py"
model = dict(type="MDSs", relabel_interval=1 / 500)
