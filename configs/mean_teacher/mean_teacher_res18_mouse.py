_base_ = ["../_base_/protocols/mouse.py", "../_base_/recipes/mean_teacher.py"]
model = _base_.recipe
