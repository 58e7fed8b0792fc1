recipe = dict(type="MeanTeacher")
