# The paper's weight of 1 is for runs a hundred times longer.
recipe = dict(type="MultiAugs", unlabeled_weight=0.1)
