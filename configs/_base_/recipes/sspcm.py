# The paper's weight of 1 is for runs a hundred times longer.
recipe = dict(type="SSPCM", unlabeled_weight=0.2)
step_cost = (48, 32, 3)  # for --minutes: images trained on, images only seen, networks updated
