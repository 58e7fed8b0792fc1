# No published figure. Ours: not run.
_base_ = "../_base_/protocols/coco_1k_70_epochs.py"
model = dict(type="MDSs", views=1, relabel_interval="epoch")
