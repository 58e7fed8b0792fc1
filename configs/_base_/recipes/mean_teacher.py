recipe = dict(type="MeanTeacher")
step_cost = (32, 32, 1)  # for --minutes: images trained on, images only seen, networks updated
