# Minutes on a CPU.
_base_ = ["../datasets/mouse.py", "../models/res18.py", "../schedules/short.py", "../runtime.py"]
model = dict(estimator=dict(head=dict(out_channels=_base_.num_keypoints)))
