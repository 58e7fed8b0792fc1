"""Time each command on a DeepLabCut project and on ten times as much, and predict against mmpose's inferencer."""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.measuring import hardware
from benchmarks.result_tables import markdown_table
from mmpose.apis.inferencers import Pose2DInferencer

import mmpose_semi
from mmpose_semi.console import quietly
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.sources import Sources
from mmpose_semi.formats.video import read_frames, video_writer

LABELS, FRAMES = 11, 60
"""Of the small input."""


def seconds_of(*arguments: object) -> str:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "mmpose_semi", *map(str, arguments)], check=True, capture_output=True)
    return f"{time.perf_counter() - began:.1f}"


def time_commands(project: Path, folder: Path, factor: int) -> dict[str, str]:
    labels, video, run = folder / "labels.json", folder / "video.mp4", folder / "run"
    everything = read_labels(project)
    write_coco(replace(everything, images=everything.images[: LABELS * factor]), labels, whole_frames=True)
    with video_writer(video) as append:
        for _, pixels in itertools.islice(read_frames(Sources.find([project]).videos[0]), FRAMES * factor):
            append(pixels)
    return {
        "--help": seconds_of("--help"),
        "check": seconds_of("check", "--labels", labels),
        "train --steps 1": seconds_of(
            "train", "--labels", labels, "--unlabeled", video, "--work-dir", run, "--steps", 1, "--locator", "none"
        ),
        "predict --render": seconds_of("predict", run, video, "--out", folder / "a.csv", "--render", folder / "a.mp4"),
        "evaluate": seconds_of("evaluate", run, "--labels", labels),
        "suggest --count 10": seconds_of("suggest", run, "--count", 10, "--out", folder / "next"),
    }


def frames_per_second(run: Path, video: Path, frames: int) -> dict[str, float]:
    """Ours includes loading the model and writing the table; the inferencer's includes neither."""
    rates = {}
    for precision in ("auto", "float32"):
        began = time.perf_counter()
        mmpose_semi.predict(run, video, run / "timed.csv", precision=precision, overwrite=True)
        rates[f"predict --precision {precision}"] = frames / (time.perf_counter() - began)
    return rates


def inferencer_rate(run: Path, video: Path) -> float:
    with quietly():
        inferencer = Pose2DInferencer(
            str(run / "export/config.py"), str(run / "export/model.pth"), det_model="whole_image"
        )
        results = inferencer(str(video))
        next(results)
        began = time.perf_counter()
        return sum(1 for _ in itertools.islice(results, 200)) / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help=f"with {10 * LABELS} labelled frames and a video of {10 * FRAMES}")
    project, folder = parser.parse_args().project, Path(tempfile.mkdtemp())
    try:
        small, large = (time_commands(project, folder / str(factor), factor) for factor in (1, 10))
        header = "Command", *(f"{LABELS * n} labels, {FRAMES * n} frames (s)" for n in (1, 10))
        print(
            hardware(), markdown_table(header, [(f"`{name}`", small[name], large[name]) for name in small]), sep="\n\n"
        )
        run, video = folder / "10/run", folder / "10/video.mp4"
        stock = inferencer_rate(run, video)
        print(f"\nmmpose's inferencer: {stock:.1f} frames a second")
        for name, rate in frames_per_second(run, video, 10 * FRAMES).items():
            print(f"{name}: {rate:.1f} ({rate / stock:.1f}x)")
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
