"""The checks that all label formats share: from what a file says to labels that can be trained on."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..data import Box, Frame, Instance, Labels, Problem, Skeleton
from ..data.mirroring import with_mirroring_decided
from ..errors import UserError
from .files import SHAPE_ERRORS, describe_fault, some_of
from .images import image_header

_PLACEHOLDERS = (0, -1)
"""Tools and people write one of these as both x and y where they mean no point."""
_FARTHEST = 1e7
_UNMOVED = 0.02
"""In pixels: what a tool's rounding does to a point that nobody moved."""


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


@contextmanager
def leaving_out(problems: list[Problem], file: Path, row: str) -> Iterator[None]:
    """One odd entry costs that entry alone."""
    try:
        yield
    except SHAPE_ERRORS as error:
        problems.append(Problem(file, row, f"{describe_fault(error)}; left out."))


def unreadable_file(file: Path, error: UserError, loss: str = "It is left out.") -> Problem:
    """The error without the file's name, which a problem gives by itself."""
    return Problem(file, "", f"{str(error).partition(': ')[2]} {loss}")


def assemble(
    source: Path,
    format: str,
    skeleton: Skeleton,
    drafts: Sequence[Draft],
    problems: list[Problem],
    schema: dict[str, Any] | None = None,
) -> Labels:
    """Keep what is usable and add the rest to `problems`. With nothing usable, raise."""
    is_labeled = iter(_settle_visibility(source, drafts, problems).tolist())
    images: dict[Path, Frame] = {}
    kept, unreadable, unlabeled = [], [], []
    for draft in drafts:
        labeled = [instance for instance in draft.instances if next(is_labeled)]
        if not labeled:
            unlabeled.append(draft.image)
        elif draft.image in images:
            problems.append(draft.problem(f"{draft.image.name} is labelled a second time; the first labels are used."))
        else:
            try:
                images[draft.image] = _frame(draft, labeled, problems)
                kept.append(draft)
            except UserError as error:
                unreadable.append(error)
                problems.append(draft.problem(f"{error} Its labels are left out."))
    if not images:
        raise _nothing_usable(source, skeleton, unreadable, problems)

    labels = Labels(skeleton, list(images.values()), format, problems, schema=schema or {})
    keypoints = np.array([instance.keypoints for instance in labels.instances])
    problems += _outside(kept, labels, keypoints)
    if names := [path.name for path in dict.fromkeys(unlabeled) if path not in images]:
        problems.append(Problem(source, "", f"images without labels are left out: {len(names)} ({some_of(names)})."))
    if names := [image.path.name for image in labels.images if image.uncorrected]:
        message = f"{len(names)} suggested frames are as the model filled them in, and are not trained on"
        problems.append(Problem(source, "", f"{message}: {some_of(names)}. To accept one, move a point a little."))
    if (never := keypoints[..., 2].max(0) == 0).any():
        problems.append(Problem(source, "", f"never labelled, so never learnt: {_named(skeleton, never)}."))
    labels.skeleton = with_mirroring_decided(skeleton, keypoints)
    return labels


def _settle_visibility(source: Path, drafts: Sequence[Draft], problems: list[Problem]) -> np.ndarray:
    """Makes every visibility 0, 1 or 2, and says which instances have a point left."""
    owners = [(draft, instance) for draft in drafts for instance in draft.instances]
    if not owners:
        return np.zeros(0, bool)
    keypoints = np.array([instance.keypoints for _, instance in owners], float)
    x, y, visibility = np.moveaxis(keypoints, 2, 0)
    placed = np.isfinite(keypoints).all(2) & (visibility > 0)
    absurd = placed & (np.abs(keypoints[..., :2]).max(2) > _FARTHEST)
    placeholders = placed & (x == y) & np.isin(x, _PLACEHOLDERS)
    for wrong, what in ((placeholders, "at 0, 0 or -1, -1 are placeholders"), (absurd, "lie far beyond any image")):
        if rows := dict.fromkeys(
            owners[row][0].row or owners[row][0].file.name for row in np.flatnonzero(wrong.any(1))
        ):
            problems.append(
                Problem(source, "", f"{wrong.sum()} points {what}, and are not labels: {some_of(list(rows))}.")
            )
    keypoints[~placed | placeholders | absurd] = 0
    keypoints[..., 2] = np.ceil(visibility).clip(0, 2)
    for (_, instance), own in zip(owners, keypoints, strict=True):
        instance.keypoints = own
    return keypoints[..., 2].max(1) > 0


def _frame(draft: Draft, labeled: list[Instance], problems: list[Problem]) -> Frame:
    (width, height), note = image_header(draft.image)
    frame = Frame(
        draft.image, width, height, labeled, draft.id, len(draft.instances) - len(labeled), draft.video, draft.number
    )
    if draft.stated_size and draft.stated_size != frame.size:
        stated = "{}x{}".format(*draft.stated_size)
        cure = "If it was resized or turned since, put the original back."
        problems.append(draft.problem(f"{draft.image.name} is {width}x{height}, but was labelled as {stated}. {cure}"))
    for instance in labeled:
        if draft.relative:
            instance.keypoints[:, :2] *= frame.size
            instance.box = instance.box and Box(
                *(side * size for side, size in zip(instance.box, 2 * frame.size, strict=True))
            )
        if instance.box is not None and min(instance.box[2:]) <= 0:
            message = f"a box in {draft.image.name} has no width or height; one around its keypoints is used."
            problems.append(draft.problem(message))
    frame.uncorrected = bool(note) and _equals_note(labeled, note)
    return frame


def suggestion_note(instances: Sequence[Instance]) -> str:
    """Kept in a suggested image, so that it can be told whether anyone has corrected its points."""
    return json.dumps(np.concatenate([instance.labeled_xy for instance in instances]).round(3).tolist())


def _equals_note(instances: Sequence[Instance], note: Any) -> bool:
    with suppress(*SHAPE_ERRORS):
        suggested, now = np.array(json.loads(note), float), np.concatenate([one.labeled_xy for one in instances])
        # Sorted, as tools may list subjects and keypoints in another order.
        return suggested.shape == now.shape and np.allclose(np.sort(suggested, 0), np.sort(now, 0), 0, _UNMOVED)
    return False


def _outside(drafts: Sequence[Draft], labels: Labels, keypoints: np.ndarray) -> Iterator[Problem]:
    owners = np.repeat(np.arange(len(drafts)), [len(image.instances) for image in labels.images])
    sizes, xy = np.array([image.size for image in labels.images])[owners, None], keypoints[..., :2]
    outside = np.maximum(-xy, xy - sizes).max(2) > 1
    for row in np.flatnonzero(outside.any(1)):
        image, names = labels.images[owners[row]], _named(labels.skeleton, outside[row])
        message = f"outside {image.path.name} ({image.width}x{image.height}): {names}. Check the coordinates."
        yield drafts[int(owners[row])].problem(message)


def _nothing_usable(
    source: Path, skeleton: Skeleton, unreadable: list[UserError], problems: list[Problem]
) -> UserError:
    if unreadable:
        return UserError(
            f"{source}: none of its {len(unreadable)} labelled images can be read. Pass their folder as --images. "
            f"The first is {unreadable[0]}"
        )
    cause = f" First problem: {problems[0]}" if problems else ""
    return UserError(
        f"{source}: names {len(skeleton.names)} keypoints but holds no coordinates for them to use. "
        f"Label some images and export again, with the keypoints.{cause}"
    )


def _named(skeleton: Skeleton, chosen: np.ndarray) -> str:
    return ", ".join(skeleton.names[index] for index in np.flatnonzero(chosen))
