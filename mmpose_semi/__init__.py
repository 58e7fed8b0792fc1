"""Semi-supervised 2D pose estimation for mmpose. Importing the package registers its components."""

import sys
from pathlib import Path

__version__ = "0.1.0"


def _is_own_command() -> bool:
    program = sys.argv[0] if sys.argv else ""
    return Path(program).stem == "mmpose-semi" or (program == "-m" and __name__ in sys.orig_argv[1:4])


# Registering imports torch, which takes seconds: our commands do it only once they need a network.
if not _is_own_command():
    from . import plugin  # noqa: F401
