"""Train with default settings on the flies or on a small mouse in 1080p, and score the result.

The data lies under $MMPOSE_SEMI_DATA. Finished runs are not trained again.
"""

import argparse
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import mmpose_semi  # isort: skip  (it must come before mmpose)
import cv2
import numpy as np
from benchmarks.result_tables import markdown_table

from mmpose_semi.data import Frame, Instance, Scoring
from mmpose_semi.evaluation import Matched
from mmpose_semi.evaluation.calibration import outcomes, reliability
from mmpose_semi.evaluation.troubles import CUT
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.images import read_image, write_image
from mmpose_semi.formats.labels import read_labels
from mmpose_semi.formats.sleap.library import sleap_io
from mmpose_semi.formats.video import read_frames, video_writer

DATA = Path(os.environ.get("MMPOSE_SEMI_DATA", "data"))
FLOOR = 1920, 1080
CONTROL_STEPS = 3900
"""As many as the default takes on the flies."""


def flies(folder: Path, method: str = "default") -> None:
    home, run = DATA / "flies", folder / f"flies_{method}"
    mmpose_semi.train(
        home / "labeled_20.slp",
        run,
        unlabeled=home / "day1.mp4",
        method=method,
        steps=CONTROL_STEPS if method == "supervised" else None,
        resume=True,
    )
    model, rows = mmpose_semi.load(run), []
    for day in ("day1", "day2"):
        truth = _reference(home / f"{day}_test.slp")
        frames = [frame for frame in model.predict(home / f"{day}.mp4") if frame.number in truth]
        pictures = [
            Matched(truth[frame.number], frame.instances, Scoring(), model.skeleton.sigmas, True) for frame in frames
        ]
        likelihoods, right = outcomes(pictures)
        errors, names = np.array(list(_errors_of_found(pictures))), {name for frame in frames for name in frame.named}
        wanted, given = sum(len(one.frame.instances) for one in pictures), sum(len(one.instances) for one in frames)
        shares = f"{len(errors) / wanted:.3f}", f"{len(errors) / given:.3f}"
        rows.append((day, f"{np.nanmean(errors):.2f}", *shares, len(names), _switches(pictures)))
        curve = [
            (f"{start:.1f}", count, f"{mean:.2f}", f"{share:.0%}")
            for start, count, mean, share in reliability(likelihoods, right)
        ]
        kept = likelihoods >= CUT
        print(day, markdown_table(("Likelihood from", "Keypoints", "Mean", "Right"), curve), sep="\n")
        print(
            f"The cut keeps {kept[right].mean():.0%} of the right ones, and {kept[~right].mean():.0%} of the others.\n"
        )
    print(markdown_table(("Test", "Error (px)", "Recall", "Precision", "Identities", "Switches"), rows))


def _reference(file: Path) -> dict[int | None, Frame]:
    """It is model-labelled, so ``read_labels`` would pass over it."""

    def subject(xy: np.ndarray, track: str) -> Instance:
        return Instance(np.column_stack([np.nan_to_num(xy), 2 * np.isfinite(xy[:, 0])]), individual=track)

    return {
        frame.frame_idx: Frame(file, 1024, 1024, [subject(one.numpy(), one.track.name) for one in frame.instances])
        for frame in sleap_io(file).load_slp(str(file), open_videos=False)
    }


def _errors_of_found(pictures: Iterable[Matched]) -> Iterator[np.ndarray]:
    """A subject is found if most of its keypoints are within a quarter of its extent."""
    for picture in pictures:
        for truth, errors in zip(picture.frame.instances, picture.errors, strict=True):
            if np.nanmedian(errors) < np.ptp(truth.labeled_xy, axis=0).max() / 4:
                yield errors


def _switches(pictures: Iterable[Matched]) -> int:
    last, count = dict[str | None, str | None](), 0
    for picture in pictures:
        for row, column in picture.partners.items():
            true, given = picture.frame.instances[row].individual, picture.predictions[column].individual
            count, last[true] = count + (last.get(true, given) != given), given
    return count


def small(folder: Path) -> None:
    """Every fourth labelled frame is the test. The control gets boxes around the true keypoints, in the test too."""
    home = folder / "small"
    if not (home / "video.mp4").exists():
        _write_small(home)
    runs = dict(
        located=dict(labels=home / "train_frames.json", unlabeled=home / "video.mp4"),
        boxed=dict(labels=home / "train.json"),
    )
    for name, settings in runs.items():
        mmpose_semi.train(work_dir=home / name, resume=True, **settings)
        print(name, mmpose_semi.evaluate(home / name, home / "test.json").overall)


def _write_small(home: Path) -> None:
    labels, random, frames = read_labels(DATA / "openfield-dlc"), np.random.default_rng(0), []
    grain = cv2.resize(random.normal(0, 12, (54, 96, 1)), FLOOR, interpolation=cv2.INTER_CUBIC)[..., None]
    floor = (np.median(read_image(labels.images[0].path), (0, 1)) + grain).clip(0, 255).astype(np.uint8)

    def pasted(pixels: np.ndarray, x: int, y: int) -> np.ndarray:
        picture = floor.copy()
        picture[y : y + pixels.shape[0], x : x + pixels.shape[1]] = pixels
        return picture

    for image in labels.images:
        x, y = random.integers(np.subtract(FLOOR, image.size))
        write_image(path := home / "images" / f"{image.path.stem}.jpg", pasted(read_image(image.path), x, y))
        frames.append(
            Frame(path, *FLOOR, [replace(one, keypoints=one.keypoints + (x, y, 0)) for one in image.instances])
        )
    training = replace(labels, images=[frame for place, frame in enumerate(frames) if place % 4], schema={})
    write_coco(training, home / "train.json")
    write_coco(training, home / "train_frames.json", whole_frames=True)
    write_coco(replace(training, images=frames[::4]), home / "test.json")
    with video_writer(home / "video.mp4") as append:
        for number, pixels in islice(read_frames(DATA / "openfield-dlc/videos/m3v1mp4.mp4"), 0, None, 4):
            append(pasted(pixels, number // 2, number // 4))


def main() -> None:
    tasks = {"flies": flies, "flies-control": partial(flies, method="supervised"), "small": small}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", choices=list(tasks))
    parser.add_argument("work_dir", type=Path)
    args = parser.parse_args()
    tasks[args.task](args.work_dir)


if __name__ == "__main__":
    main()
