"""Add suggested or random frames to FLIC's 100 labels, with their true labels, and compare the models on test."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

import mmpose_semi
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.labels import read_labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_dir", type=Path)
    parser.add_argument("--count", type=int, default=50, help="frames to add")
    parser.add_argument("--steps", type=int, default=600)
    args = parser.parse_args()
    files = Path(os.environ.get("MMPOSE_SEMI_DATA", "data"), "flic/annotations")
    start, truth = read_labels(files / "labeled_100.json"), read_labels(files / "labeled_all.json")

    first = args.work_dir / "first"
    mmpose_semi.train(
        files / "labeled_100.json", first, unlabeled=files / "unlabeled.json", steps=args.steps, val_share=0
    )
    chosen = {image.path.stem for image in read_labels(mmpose_semi.suggest(first, args.count, args.work_dir)).images}
    known = {image.path.name for image in start.images}
    others = [image for image in truth.images if image.path.name not in known]
    additions = {
        "suggested": [image for image in others if image.path.stem in chosen],
        "random": [others[index] for index in np.random.default_rng(0).permutation(len(others))[: args.count]],
    }
    for name, images in additions.items():
        write_coco(replace(start, images=start.images + images), labels := args.work_dir / f"{name}.json")
        mmpose_semi.train(labels, run := args.work_dir / f"with_{name}", val_share=0, steps=args.steps)
        error = mmpose_semi.evaluate(run, files / "test.json").overall.error
        print(f"{name}: {sum(len(image.instances) for image in images)} people added, test error {error:.2f} px")


if __name__ == "__main__":
    main()
