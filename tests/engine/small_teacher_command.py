"""`mmpose-semi`, with a teacher that needs no download."""

import gc
import sys

import mmpose_semi  # noqa: F401  # isort: skip
import pytest
from support import command, shrink_teacher

shrink_teacher(pytest.MonkeyPatch())
gc.freeze()  # as the command does after its imports
sys.exit(command(*sys.argv[1:]))
