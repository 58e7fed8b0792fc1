# One view a step halves the cost. The paper's weight of 20 is for runs forty times longer.
recipe = dict(
    type="MDSs",
    views=1,
    pseudo_label_weight=dict(weight=0.4, length=0.9),  # at full weight, a short run locks in its first mistakes
    unlabeled_weight=dict(weight=5, length=0.1),
)
step_cost = (32, 80, 2)  # for --minutes: images trained on, images only seen, networks updated
