"""The `mmpose-semi` command. Each of its commands is the Python function of the same name, imported when called."""

import argparse
import atexit
import gc
import io
import json
import logging
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import mmpose_semi

from .apis.options import CheckOptions, DemoOptions, EvaluateOptions, ExportOptions, PredictOptions, SuggestOptions
from .bundled import configs_folder
from .errors import UserError
from .options import add_flags
from .runs.options import TrainOptions

_PROGRAM = "mmpose-semi"
_EXIT_USER_ERROR = 2
_EXIT_INTERRUPTED = 130
_EXIT_BROKEN_PIPE = 141


@dataclass(frozen=True)
class _Command:
    """``shown`` is formatted with the result and the options."""

    summary: str
    options: type | None
    shown: str = "{result}"
    has_json: bool = False


_COMMANDS = {
    "check": _Command("read labels, and list what was found and every problem", CheckOptions, has_json=True),
    "train": _Command("train on labels and unlabelled images or videos; export the model and a report", TrainOptions),
    "predict": _Command(
        "write keypoints for images, videos or boxes", PredictOptions, "{result} poses written to {out}"
    ),
    "evaluate": _Command("score a model on labels: error, PCK and OKS AP", EvaluateOptions, has_json=True),
    "suggest": _Command(
        "pick the frames most worth labelling next", SuggestOptions, "Frames to label or correct: {result}"
    ),
    "export": _Command("turn a checkpoint into a plain mmpose model", ExportOptions),
    "demo": _Command("train on generated figures, with and without the unlabelled ones", DemoOptions),
    "configs": _Command("print the folder of the bundled configs", None),
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=_PROGRAM, description="Semi-supervised 2D pose estimation with mmpose.")
    parser.add_argument("--version", action="version", version=f"{_PROGRAM} {mmpose_semi.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)
    for name, command in _COMMANDS.items():
        summary = command.summary
        own = commands.add_parser(name, help=summary, description=summary, argument_default=argparse.SUPPRESS)
        if command.options:
            add_flags(own, command.options)
        if command.has_json:
            own.add_argument("--json", action="store_true", help="print only JSON")
    return parser


def _imported(command: str) -> Callable[..., Any]:
    """The libraries make a million objects that last, and searching them for garbage takes a second."""
    if "torch" in sys.modules:
        return getattr(mmpose_semi, command)
    gc.disable()
    try:
        return getattr(mmpose_semi, command)
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.unfreeze)  # or Triton, which torch imports, reports its objects as leaked


def _run(command: str, **options: Any) -> None:
    as_json = options.pop("json", False)
    function: Callable[..., Any] = configs_folder if command == "configs" else _imported(command)
    result = function(**options)
    if command != "train" or os.environ.get("RANK", "0") == "0":  # under torchrun, all have the same to say
        print(json.dumps(result.to_json()) if as_json else _COMMANDS[command].shown.format(result=result, **options))


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = vars(build_parser().parse_args(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a file name
    logging.raiseExceptions = False  # on a full disk, each line of mmengine's log would print a traceback
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are the libraries' notes to programmers
            _run(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
        return _EXIT_BROKEN_PIPE
    except (UserError, OSError, FloatingPointError) as error:
        print(f"{_PROGRAM}: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return _EXIT_USER_ERROR
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    return 0
