"""The `mmpose-semi` command: argument parsing over `apis`.

A command is an `_add_<name>` function listed in `_COMMANDS`, and a `_run_<name>` that imports what it needs, so
that `--help` answers at once.
"""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from . import __version__
from .errors import UserError

_PROGRAM = "mmpose-semi"
_EXIT_USER_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141


def _add_label_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--labels",
        type=Path,
        required=True,
        metavar="PATH",
        help="COCO or Label Studio .json; DeepLabCut or Lightning Pose .csv, .h5 or project folder; "
        "YOLO data.yaml; SLEAP .slp",
    )
    parser.add_argument(
        "--images", type=Path, metavar="DIR", help="folder of the images (default: found from the labels)"
    )


def _add_check(parser: argparse.ArgumentParser) -> None:
    _add_label_options(parser)
    parser.add_argument("--json", action="store_true", help="print only JSON")
    parser.add_argument("--sheet", type=Path, metavar="FILE", help="draw labelled samples to this .png or .jpg")
    parser.set_defaults(run=_run_check)


def _run_check(args: argparse.Namespace) -> None:
    from .apis.check import check

    result = check(args.labels, args.images, args.sheet)
    print(json.dumps(result.to_json()) if args.json else result)


_COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None]]] = {
    "check": ("read labels, and list what was found and every problem", _add_check),
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=_PROGRAM, description="Semi-supervised 2D pose estimation with mmpose.")
    parser.add_argument("--version", action="version", version=f"{_PROGRAM} {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (summary, add_options) in _COMMANDS.items():
        add_options(commands.add_parser(name, help=summary, description=summary))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a file name
    try:
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
        return _EXIT_BROKEN_PIPE
    except (UserError, OSError) as error:
        print(f"{_PROGRAM}: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return _EXIT_USER_ERROR
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    return 0
