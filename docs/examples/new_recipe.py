custom_imports = dict(imports=["new_method"])
recipe = dict(type="ConfidentTeacher", unlabeled_weight=0.5)
