recipe = dict(type="Supervised")
