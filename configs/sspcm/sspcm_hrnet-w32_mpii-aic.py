# Published: 93.3 PCKh@0.5 on MPII's test set; this config scores val. Ours: not run.
_base_ = "../_base_/protocols/mpii_aic.py"
model = dict(type="SSPCM", snapshot_interval="epoch")
