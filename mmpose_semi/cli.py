"""The `mmpose-semi` command: argument parsing over `apis`.

A command is an `_add_<name>` function listed in `_COMMANDS`, and a `_run_<name>`. Options are named as the
arguments of the Python function, whose defaults hold. It is imported only when called, so `--help` answers at once.
"""

import argparse
import io
import json
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import mmpose_semi

from .bundled import configs_folder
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


def _run_check(**options: Any) -> None:
    as_json = options.pop("json", False)
    result = mmpose_semi.check(**options)
    print(json.dumps(result.to_json()) if as_json else result)


def _add_detector_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--detector", nargs=2, metavar=("CONFIG", "CHECKPOINT"), help="an mmdet model that finds boxes")
    parser.add_argument("--detector-class", type=int, metavar="N", help="the detector's class to keep (default: 0)")


def _add_train(parser: argparse.ArgumentParser) -> None:
    _add_label_options(parser)
    add = parser.add_argument
    add("--unlabeled", nargs="+", action="extend", metavar="PATH", help="image folders, videos, COCO .json with boxes")
    add("--work-dir", required=True, metavar="DIR", help="a new folder for the config, the model and the report")
    add("--method", help="default, supervised, mean_teacher, cons, dual, mdss, sspcm or multiaugs")
    validation = parser.add_mutually_exclusive_group()
    validation.add_argument("--val", metavar="FILE", help="labels to validate on")
    validation.add_argument("--val-share", type=float, metavar="F", help="share of images to hold out (default: 0.15)")
    add("--steps", type=int, metavar="N", help="default: from the data")
    add("--input-size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"), help="multiples of 32 (default: from the data)")
    add("--rotation", type=float, metavar="DEGREES", help="180 for an overhead camera (default: from the data)")
    add("--max-frames", type=int, metavar="N", help="frames to sample from all videos together (default: 1000)")
    add("--seed", type=int, metavar="S", help="default: 0")
    _add_detector_options(parser)
    add("--base", metavar="CONFIG", help="the config of an mmpose model to train in place of ResNet-18")
    add("--checkpoint", metavar="FILE", help="that model's weights, to adapt")
    add("--compare", action="store_true", help="also train on the labels alone, and say which is better")
    add("--resume", action="store_true", help="go on with the run in the work folder")


def _run_train(**options: Any) -> None:
    if "input_size" in options:
        options["input_size"] = tuple(options["input_size"])
    result = mmpose_semi.train(**options)
    if result.error is not None:
        print(result.comparison or f"Validation error: {result.error:.2f} px")
    print(f"Model:  {result.model.checkpoint}\nReport: {result.report}")


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("work_dir", metavar="W", help="a work folder of 'train', or a folder of 'export'")
    add("source", metavar="INPUT", help="an image, a folder, a video, or a COCO .json with boxes")
    add("--images", metavar="DIR", help="folder of the images of a COCO file")
    add("--out", required=True, metavar="FILE", help=".json for COCO results; .csv or .h5 for DeepLabCut's table")
    add("--render", metavar="VIDEO", help="draw the keypoints into this .mp4")
    _add_detector_options(parser)
    add("--uncertainty", action="store_true", help="add each keypoint's spread in pixels over three more views")
    add("--precision", choices=["auto", "float32"], help="auto is bfloat16 where the hardware has it")
    add("--overwrite", action="store_true", help="replace output files that exist")


def _run_predict(**options: Any) -> None:
    print(f"{mmpose_semi.predict(**options)} poses written to {options['out']}")


def _add_suggest(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("work_dir", metavar="W", help="a work folder of 'train'")
    parser.add_argument("--count", type=int, required=True, metavar="N", help="how many frames")
    parser.add_argument("--out", required=True, metavar="DIR", help="gets a new set of frames and labels")


def _run_suggest(**options: Any) -> None:
    print(f"Frames with predictions to correct: {mmpose_semi.suggest(**options)}")


def _add_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="the config of the run")
    parser.add_argument("checkpoint", metavar="CHECKPOINT", help="one of its iter_N.pth")
    parser.add_argument("--out", required=True, metavar="DIR", help="gets config.py and model.pth")
    parser.add_argument("--onnx", action="store_true", help="also write model.onnx")


def _run_export(**options: Any) -> None:
    model = mmpose_semi.export(**options)
    print(*(path for path in (model.config, model.checkpoint, model.onnx) if path.exists()), sep="\n")


def _add_demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="gets a new folder demo-N (default: work_dirs)")
    parser.add_argument("--steps", type=int, metavar="N", help="of each of the two runs")


def _run_demo(**options: Any) -> None:
    result = mmpose_semi.demo(**options)
    print(f"{result.comparison}\nPicture: {result.picture}\nReport:  {result.report}")


_COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None], Callable[..., None]]] = {
    "check": ("read labels, and list what was found and every problem", _add_check, _run_check),
    "train": ("train on labels and unlabelled images or videos; export the model and a report", _add_train, _run_train),
    "predict": ("write keypoints for images, videos or boxes", _add_predict, _run_predict),
    "suggest": ("pick the frames most worth labelling next", _add_suggest, _run_suggest),
    "export": ("turn a checkpoint into a plain mmpose model", _add_export, _run_export),
    "demo": ("train on generated figures, with and without the unlabelled ones", _add_demo, _run_demo),
    "configs": ("print the folder of the bundled configs", lambda parser: None, lambda: print(configs_folder())),
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=_PROGRAM, description="Semi-supervised 2D pose estimation with mmpose.")
    parser.add_argument("--version", action="version", version=f"{_PROGRAM} {mmpose_semi.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (summary, add_options, run) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, argument_default=argparse.SUPPRESS)
        add_options(command)
        command.set_defaults(run=run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    options = vars(build_parser().parse_args(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a file name
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are the libraries' notes to programmers
            options.pop("run")(**options)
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
