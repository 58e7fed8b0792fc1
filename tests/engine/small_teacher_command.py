"""`mmpose-semi`, with a teacher that needs no download."""

import sys

import mmpose_semi  # noqa: F401  # isort: skip
import pytest
from support import command, shrink_teacher

shrink_teacher(pytest.MonkeyPatch())
sys.exit(command(*sys.argv[1:]))
