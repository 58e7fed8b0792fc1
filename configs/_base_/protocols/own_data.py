# What `mmpose-semi train` starts from. It adds a recipe, the files, and the settings that it derives.
_base_ = ["../datasets/two_stream.py", "../models/res18.py", "../schedules/short.py", "../runtime.py"]
# People label what they see. Without this, a network is as sure of a hidden keypoint as of any other.
train_dataloader = dict(dataset=dict(missing_is_hidden=True))
