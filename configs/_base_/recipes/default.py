recipe = dict(type="Default")
# With --from, the teacher is worth following from the first step, however short the run.
going_on = dict(start=0, full_weight_steps=0)
