"""The one form that labels take, whichever format they came in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import UserError
from .box import Region
from .frame import Frame
from .instance import Instance
from .skeleton import Skeleton, unnamed_keypoints


@dataclass(frozen=True)
class Problem:
    """Something wrong in a file that did not stop the reading. `row` is as the format counts: "row 7", "task 3"."""

    file: Path
    row: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}{', ' if self.row else ''}{self.row}: {self.message}"


@dataclass(frozen=True)
class Scoring:
    """How a data set wants to be scored.

    Attributes:
        reference: The two keypoints whose true distance is PCK's unit; an instance that lacks one has no PCK.
            Without a pair, the unit is the longer side of the box around the labelled keypoints.
        scale: Stretches x and y before measuring.
        threshold: A hit lies strictly closer than this many units.
    """

    reference: tuple[int, int] | None = None
    scale: tuple[float, float] = (1, 1)
    threshold: float = 0.2


@dataclass(eq=False)
class Labels:
    """As read, every image exists and has an instance, and every instance has a labelled keypoint.

    Attributes:
        schema: What else of the project its tool needs to open suggested frames, in plain values.
        regions: The parts of videos that the labelled images were cut from.
        test_images: Those that the project keeps for testing, which nothing may train on.
    """

    skeleton: Skeleton
    images: list[Frame]
    format: str
    problems: list[Problem] = field(default_factory=list)
    scorer: str | None = None  # DeepLabCut's name for whoever labelled
    scoring: Scoring = Scoring()
    schema: dict[str, Any] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    test_images: list[Path] = field(default_factory=list)

    @property
    def instances(self) -> list[Instance]:
        return [instance for image in self.images for instance in image.instances]

    @property
    def has_boxes(self) -> bool:
        """Whether the file gave boxes around its subjects. A box that is the whole frame does not count."""
        return any(one.box and not one.box.covers(image.size) for image in self.images for one in image.instances)

    @property
    def several_subjects(self) -> bool:
        return any(len(image.instances) + image.other_subjects > 1 for image in self.images)

    def in_order_of(self, skeleton: Skeleton, source: object, owner: object) -> "Labels":
        """These labels, read from `source`, with the keypoints' names and order of `owner`, matched by name."""
        order = _order(self.skeleton.names, skeleton.names)
        if order is None:
            raise UserError(
                f"{source}: its keypoints ({', '.join(self.skeleton.names)}) differ from those of {owner} "
                f"({', '.join(skeleton.names)}). Name them alike."
            )
        reordered = self.in_order(order)
        return replace(reordered, skeleton=replace(reordered.skeleton, names=skeleton.names))

    def in_order(self, order: Sequence[int]) -> "Labels":
        """With the keypoints at these places first to last. The schema notes the way back to the project's order."""
        images = [replace(image, instances=[one.in_order(order) for one in image.instances]) for image in self.images]
        pair, back = self.scoring.reference, sorted(range(len(order)), key=order.__getitem__)
        scoring = replace(self.scoring, reference=pair and (back[pair[0]], back[pair[1]]))
        schema = self.schema | dict(project_order=back)
        return replace(self, skeleton=self.skeleton.in_order(order), images=images, scoring=scoring, schema=schema)


def _order(names: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """Where each wanted name is. Keypoints without names can only go by their order."""
    if len(names) != len(wanted):
        return None
    for spell in (str, str.casefold):
        spelled = list(map(spell, names))
        if len(set(spelled)) == len(names) and set(spelled) == set(map(spell, wanted)):
            return [spelled.index(spell(name)) for name in wanted]
    return list(range(len(names))) if unnamed_keypoints(len(names)) in (list(names), list(wanted)) else None
