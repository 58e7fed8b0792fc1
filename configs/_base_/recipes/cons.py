recipe = dict(type="Cons")
