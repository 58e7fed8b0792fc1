_base_ = ["../_base_/protocols/mouse.py", "../_base_/recipes/cons.py"]
model = _base_.recipe
