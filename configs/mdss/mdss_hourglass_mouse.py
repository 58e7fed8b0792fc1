# Published: 4.10 / 0.687 (error in px / PCK@0.2). Ours: not run.
_base_ = "../_base_/protocols/mdss_mouse.py"
model = dict(type="MDSs", relabel_interval=1 / 500)
