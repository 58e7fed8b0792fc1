# No published figure. Ours: not run.
_base_ = "../_base_/protocols/mpii_aic.py"
model = dict(type="Cons")
