# Overhead fisheye cameras.
_base_ = ["../datasets/wepdtof.py", "../models/simple_res18.py", "../schedules/epochs_100.py", "../runtime.py"]
model = dict(estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
