# COCO with 1,000 labelled people.
_base_ = ["../datasets/coco_1k.py", "../models/simple_res18.py", "../schedules/epochs_100.py", "../runtime.py"]
model = dict(estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
