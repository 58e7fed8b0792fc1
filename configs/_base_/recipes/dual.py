# The paper's weight of 1 is for runs a hundred times longer.
recipe = dict(type="Dual", unlabeled_weight=0.2)
