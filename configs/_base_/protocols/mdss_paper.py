# What the MDSs paper has in common on its three data sets.
_base_ = ["../datasets/mdss_paper_views.py", "../models/hourglass.py", "../schedules/mdss_paper.py", "../runtime.py"]
