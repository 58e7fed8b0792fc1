# The paper's weight of 1 is for runs a hundred times longer.
recipe = dict(type="Dual", unlabeled_weight=0.2)
step_cost = (32, 16, 2)  # for --minutes: images trained on, images only seen, networks updated
