"""From the loose points and boxes that general labelling tools keep, to subjects."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..data import Box, Instance, Problem
from ..errors import Fault, UserError
from .assemble import Draft
from .files import some_of

_SLACK = 0.05  # of a box's longer side, by which a point may miss it


@dataclass(frozen=True)
class Mark:
    """A named point or, with a ``box``, a subject's box. Marks of one ``group`` are said to belong together."""

    name: str = ""
    xy: tuple[float, float] = (0, 0)
    visibility: int = 2
    box: Box | None = None
    group: Hashable = None

    def __post_init__(self) -> None:
        if not self.name and not self.box:
            raise Fault("the point has no name")


@dataclass
class Marked:
    """An image's marks, in the order in which they were drawn."""

    draft: Draft
    marks: list[Mark] = field(default_factory=list)

    @property
    def points(self) -> dict[int, Mark]:
        return {place: mark for place, mark in enumerate(self.marks) if not mark.box}

    @property
    def boxes(self) -> dict[int, Box]:
        return {place: mark.box for place, mark in enumerate(self.marks) if mark.box}

    def boxes_around(self, point: Mark) -> list[int]:
        return [place for place, box in self.boxes.items() if _contains(box, point)]


Subject = tuple[dict[str, Mark], Box | None]


def group_marks(
    source: Path, images: Sequence[Marked], problems: list[Problem], order: Sequence[str] = ()
) -> list[str]:
    """Fills the drafts, and returns the keypoints' names: in this order, else as the fullest subject has them."""
    spellings = {name.casefold(): name for name in reversed(order)}
    for image in images:  # names are typed anew for each image
        for place, mark in image.points.items():
            if (name := spellings.setdefault(mark.name.casefold(), mark.name)) != mark.name:
                image.marks[place] = replace(mark, name=name)
    if landmarks := _landmarks(images):
        problems.append(Problem(source, "", f"points that belong to no subject are left out: {some_of(landmarks)}."))
    grouped = [(image.draft, list(_subjects(image, landmarks, problems))) for image in images]
    fullest_first = sorted((points for _, subjects in grouped for points, _ in subjects), key=len, reverse=True)
    used = dict.fromkeys(name for points in fullest_first for name in points)
    if not used:
        cause = f" First problem: {problems[0]}" if problems else ""
        raise UserError(f"{source}: holds no keypoint coordinates. Label some images with named points.{cause}")
    names = list(dict.fromkeys([*(name for name in order if name in used), *used]))
    for draft, subjects in grouped:
        for points, box in subjects:
            rows = [(*points[name].xy, points[name].visibility) if name in points else (0, 0, 0) for name in names]
            draft.instances.append(Instance(np.array(rows, float), box))
    return names


def _landmarks(images: Sequence[Marked]) -> list[str]:
    """The names whose points mostly lie outside every box and group: parts of the scene, such as a feeder."""
    votes = Counter[str]()
    for image in images:
        points = image.points.values()
        if image.boxes or any(point.group is not None for point in points):
            for point in points:
                votes[point.name] += 1 if point.group is None and not image.boxes_around(point) else -1
    return [name for name, vote in votes.items() if vote > 0]


def _subjects(image: Marked, landmarks: Sequence[str], problems: list[Problem]) -> Iterator[Subject]:
    points = {place: point for place, point in image.points.items() if point.name not in landmarks}
    groups, unclear = min(
        (_grouped(points, owners) for owners in _ownerships(image, points)), key=lambda way: len(way[1])
    )
    if unclear:
        problems.append(
            image.draft.problem(
                f"it is unclear whose these points are, so they are left out: {some_of(unclear)}. Group each subject's."
            )
        )
    if 2 * len(unclear) <= len(points):  # else what is left may mix several subjects
        yield from ((groups.pop(place, {}), box) for place, box in image.boxes.items())
        yield from ((named, None) for named in groups.values())


def _ownerships(image: Marked, points: dict[int, Mark]) -> Iterator[dict[int, Hashable]]:
    """Ways to give the points their boxes' places or their groups, the most certain first."""
    boxes = image.boxes
    box_of = {image.marks[place].group: place for place in boxes}
    stated = {
        place: box_of.get(point.group, ("group", point.group))
        for place, point in points.items()
        if point.group is not None
    }
    if len(boxes) < 2 and len(set(stated.values())) < 2:
        yield dict.fromkeys(points, next(iter(boxes), "alone"))
        return
    around = {place: image.boxes_around(point) for place, point in points.items()}
    only = {place: inside[0] for place, inside in around.items() if len(inside) == 1}
    following = {place: min((box for box in boxes if box > place), default=None) for place in points}
    preceding = {place: max((box for box in boxes if box < place), default=None) for place in points}
    yield {**only, **stated}
    for guesses in (following, preceding):
        if all(place in stated or guess in around[place] for place, guess in guesses.items()):
            yield {**guesses, **stated}


def _grouped(points: dict[int, Mark], owners: dict[int, Hashable]) -> tuple[dict[Hashable, dict[str, Mark]], list[str]]:
    """Each owner's points by name, and the names of those that have no owner or share theirs with a namesake."""
    counts = Counter((owners.get(place), point.name) for place, point in points.items())
    groups: dict[Hashable, dict[str, Mark]] = defaultdict(dict)
    unclear = []
    for place, point in points.items():
        if place in owners and counts[owners[place], point.name] == 1:
            groups[owners[place]][point.name] = point
        else:
            unclear.append(point.name)
    return groups, unclear


def _contains(box: Box, point: Mark) -> bool:
    slack = _SLACK * max(box.width, box.height)
    return all(-slack <= point.xy[axis] - box[axis] <= box[axis + 2] + slack for axis in (0, 1))
