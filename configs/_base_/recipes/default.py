recipe = dict(type="Default")
# With --from, the teacher is worth following from the first step, however short the run.
going_on = dict(start=0, full_weight_steps=0)
step_cost = (14.5, 13, 1)  # for --minutes: images trained on, images only seen, networks updated
