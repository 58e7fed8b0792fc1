"""`python -m mmpose_semi`, the same as the `mmpose-semi` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
