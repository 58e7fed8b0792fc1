# All of COCO, and its unlabelled photos.
_base_ = ["../datasets/coco_wild.py", "../models/simple_res50.py", "../schedules/epochs_100.py", "../runtime.py"]
train_cfg = dict(max_epochs=400)
param_scheduler = [dict(type="RunLengthLR", warmup=0, drops=(300 / 400, 350 / 400))]
