# The paper's weight of 1 is for runs a hundred times longer.
recipe = dict(type="MultiAugs", unlabeled_weight=0.1)
step_cost = (48, 16, 2)  # for --minutes: images trained on, images only seen, networks updated
