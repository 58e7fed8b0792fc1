"""Run by every process that ``support.start_python`` starts."""

import gc

gc.set_threshold(1_000_000)  # searching the libraries' objects for garbage takes a third of their import
