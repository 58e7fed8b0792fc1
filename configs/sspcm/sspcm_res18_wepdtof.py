# No verified published figure. Ours: not run.
_base_ = "../_base_/protocols/wepdtof.py"
model = dict(type="SSPCM", snapshot_interval="epoch")
