recipe = dict(type="MeanTeacher")
step_cost = (16, 8, 1)  # for --minutes: images trained on, images only seen, networks updated
