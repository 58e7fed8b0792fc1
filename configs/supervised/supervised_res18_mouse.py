_base_ = ["../_base_/protocols/mouse.py", "../_base_/recipes/supervised.py"]
model = _base_.recipe
