"""The checks that all label formats share: from what a file says to labels that can be trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..data import Box, Frame, Instance, Labels, Problem
from ..data.skeleton import Skeleton
from ..errors import UserError
from .images import image_size


@dataclass
class Draft:
    """What a file says about one image. With `relative`, coordinates are shares of the width and height."""

    file: Path
    row: str
    image: Path
    instances: list[Instance] = field(default_factory=list)
    id: int | str | None = None
    stated_size: tuple[int, int] | None = None
    relative: bool = False
    video: Path | None = None
    number: int | None = None

    def problem(self, message: str) -> Problem:
        return Problem(self.file, self.row, message)


def assemble(source: Path, format: str, skeleton: Skeleton, drafts: Sequence[Draft], problems: list[Problem]) -> Labels:
    """Keep what is usable and add the rest to `problems`. With nothing usable, raise."""
    images: dict[Path, Frame] = {}
    unreadable = []
    for draft in drafts:
        for instance in draft.instances:
            _settle_visibility(instance.keypoints)
        labeled = [instance for instance in draft.instances if len(instance.labeled_xy)]
        if not labeled:
            continue
        if draft.image in images:
            problems.append(draft.problem(f"{draft.image.name} is labelled a second time; the first labels are used."))
            continue
        try:
            width, height = image_size(draft.image)
        except UserError as error:
            unreadable.append(error)
            problems.append(draft.problem(f"{error} Its labels are left out."))
            continue
        image = Frame(draft.image, width, height, labeled, draft.id, len(draft.instances) - len(labeled))
        image.video, image.number = draft.video, draft.number
        if draft.relative:
            _scale_to_pixels(image)
        problems += map(draft.problem, _doubts(image, draft.stated_size, skeleton))
        images[draft.image] = image
    if not images and unreadable:
        raise UserError(
            f"{source}: none of its {len(unreadable)} labelled images can be read. Pass their folder as --images. "
            f"The first is {unreadable[0]}"
        )
    if not images:
        cause = f" First problem: {problems[0]}" if problems else ""
        raise UserError(
            f"{source}: names {len(skeleton.names)} keypoints but holds no coordinates for them to use. "
            f"Label some images and export again, with the keypoints.{cause}"
        )
    if unlabeled := {draft.image for draft in drafts if not draft.instances} - images.keys():
        problems.append(Problem(source, "", f"images without labels are left out: {len(unlabeled)}."))
    never = ~np.any([instance.keypoints[:, 2] > 0 for image in images.values() for instance in image.instances], axis=0)
    if never.any():
        problems.append(Problem(source, "", f"never labelled, so never learnt: {_named(skeleton, never)}."))
    return Labels(skeleton, list(images.values()), format, problems)


def _settle_visibility(keypoints: np.ndarray) -> None:
    keypoints[~(np.isfinite(keypoints).all(axis=1) & (keypoints[:, 2] > 0))] = 0
    keypoints[:, 2] = np.ceil(keypoints[:, 2]).clip(0, 2)


def _scale_to_pixels(image: Frame) -> None:
    for instance in image.instances:
        instance.keypoints[:, :2] *= (image.width, image.height)
        if instance.box is not None:
            x, y, w, h = instance.box
            instance.box = Box(x * image.width, y * image.height, w * image.width, h * image.height)


def _doubts(image: Frame, stated_size: tuple[int, int] | None, skeleton: Skeleton) -> list[str]:
    size, name = (image.width, image.height), image.path.name
    doubts = []
    if stated_size and stated_size != size:
        doubts.append(
            f"{name} is {size[0]}x{size[1]}, but was labelled as {stated_size[0]}x{stated_size[1]}. "
            "If it was resized or turned since, put the original back."
        )
    for instance in image.instances:
        xy = instance.keypoints[:, :2]
        outside = np.maximum(-xy, xy - size).max(axis=1) > 1
        if outside.any():
            doubts.append(f"outside {name} ({size[0]}x{size[1]}): {_named(skeleton, outside)}. Check the coordinates.")
        if instance.box is not None and min(instance.box[2:]) <= 0:
            doubts.append(f"a box in {name} has no width or height; one around its keypoints is used.")
    return doubts


def _named(skeleton: Skeleton, chosen: np.ndarray) -> str:
    return ", ".join(skeleton.names[index] for index in np.flatnonzero(chosen))
