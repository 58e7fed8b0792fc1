# Published: 5.66 / 0.660 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_pranav.py"
model = dict(type="MDSs", relabel_interval=1 / 500)
