# For runs far shorter than the paper's, whose own settings are in ../protocols/mdss_paper.py.
recipe = dict(
    type="MDSs",
    views=1,
    relabel_views=2,
    harder=[dict(type="RandomWarp", rotate=35, scale=0.25), dict(type="JointCutout", count=3)],
    pseudo_labels=dict(threshold=6.0),
    pseudo_label_weight=dict(weight=1.0, length=0.5),  # at full weight from the start, first mistakes are locked in
    unlabeled_weight=dict(weight=2, length=0.3),
)
step_cost = (32, 64, 2)  # for --minutes: images trained on, images only seen, networks updated
