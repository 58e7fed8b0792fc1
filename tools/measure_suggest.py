"""Add suggested or random frames to a few labels, go on training with their true labels, and compare the gains."""

import argparse
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import mmpose_semi
from mmpose_semi.data import Frame, Labels
from mmpose_semi.formats.coco import write_coco
from mmpose_semi.formats.labels import read_labels

SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Round:
    """``count`` frames join the ``first`` few of ``labels``. The pool is the rest of ``truths``."""

    labels: str
    first: int
    truths: tuple[str, ...]
    count: int
    steps: int


ROUNDS = {
    "flic": Round("labeled_100", 100, ("labeled_all",), count=100, steps=1000),
    "pranav": Round("labeled", 10, ("labeled", "unlabeled_truth"), count=10, steps=600),
}


def errors_of(task: str, seed: int, home: Path, split: str) -> list[float]:
    """At first, with the random frames, and with the suggested ones."""
    plan, files = ROUNDS[task], Path(os.environ.get("MMPOSE_SEMI_DATA", "data"), task, "annotations")
    labels, random = read_labels(files / f"{plan.labels}.json"), np.random.default_rng(seed)
    labels = replace(labels, images=[labels.images[at] for at in random.permutation(len(labels.images))[: plan.first]])
    known = {image.path for image in labels.images}
    pool = [one for name in plan.truths for one in read_labels(files / f"{name}.json").images if one.path not in known]
    settings: dict[str, Any] = dict(method="supervised", val_share=0, seed=seed, resume=True)

    first, unlabeled = home / "first", _written(labels, pool, home / "pool.json")
    own = _written(labels, labels.images, home / "first.json")
    mmpose_semi.train(own, first, steps=plan.steps, input_size=(128, 128), **settings)
    if not (suggestions := home / "suggestions.txt").exists():
        suggestions.write_text(str(mmpose_semi.suggest(first, plan.count, home / "suggestions", unlabeled=unlabeled)))
    chosen = {image.path.stem for image in read_labels(suggestions.read_text()).images}
    additions = {
        "random": [pool[at] for at in random.permutation(len(pool))[: plan.count]],
        "suggested": [image for image in pool if image.path.stem in chosen],
    }
    for name, images in additions.items():
        print(f"{task}, seed {seed}: {sum(len(image.instances) for image in images)} {name} subjects")
        more = _written(labels, labels.images + images, home / f"{name}.json")
        mmpose_semi.train(more, home / name, start_from=first, steps=plan.steps // 2, **settings)
    return [mmpose_semi.evaluate(home / run, files / f"{split}.json").overall.error for run in ("first", *additions)]


def _written(labels: Labels, images: list[Frame], path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_coco(replace(labels, images=images), path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=ROUNDS)
    parser.add_argument("work_dir", type=Path)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    args = parser.parse_args()
    errors = np.array([errors_of(args.task, seed, args.work_dir / f"{args.task}{seed}", args.split) for seed in SEEDS])
    first, random, suggested = errors.mean(0)
    print(f"Each seed's error at first, with random frames and with suggested ones:\n{errors.round(2)}")
    print(f"Means: {errors.mean(0).round(2)}. Ratio of the gains: {(first - suggested) / (first - random):.2f}")


if __name__ == "__main__":
    main()
