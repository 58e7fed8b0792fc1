"""`mmpose-semi`, with a teacher that needs no download."""

import gc
import sys

import mmpose_semi  # noqa: F401  # isort: skip
import pytest
from support import command, quicken_runner, shrink_teacher

quicken_runner(patch := pytest.MonkeyPatch())
shrink_teacher(patch)
gc.freeze()  # as the command does after its imports
sys.exit(command(*sys.argv[1:]))
