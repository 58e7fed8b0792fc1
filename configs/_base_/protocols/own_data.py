# What `mmpose-semi train` starts from. It adds a recipe, the files, and the settings that it derives.
_base_ = ["../datasets/two_stream.py", "../models/res18.py", "../schedules/short.py", "../runtime.py"]
