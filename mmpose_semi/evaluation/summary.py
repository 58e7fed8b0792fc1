"""Scores overall and by keypoint, video and image, as text and as JSON."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..data import Skeleton
from .matching import Matched
from .scores import Scores

_WORST_SHOWN = 5


@dataclass
class Evaluation:
    """``str()`` gives the text that ``evaluate`` prints, and ``to_json()`` its JSON.

    Attributes:
        trained_on: How many of the images the model was trained on, with their labels. ``None`` if that is not known.
        in_pool: How many more it saw without labels.
        notes: What a reader must know about the figures.
    """

    skeleton: Skeleton
    pictures: Sequence[Matched] = field(repr=False)
    trained_on: int | None = None
    in_pool: int | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def overall(self) -> Scores:
        return Scores.of(self.pictures)

    @cached_property
    def keypoints(self) -> dict[str, Scores]:
        return {name: Scores.of(self.pictures, index) for index, name in enumerate(self.skeleton.names)}

    @cached_property
    def videos(self) -> dict[str, Scores]:
        """By video, or by folder for images."""
        groups = defaultdict(list)
        for picture in self.pictures:
            groups[str(picture.frame.recording)].append(picture)
        return {name: Scores.of(group) for name, group in groups.items()}

    @cached_property
    def images(self) -> dict[str, Scores]:
        return {picture.frame.address: Scores.of([picture]) for picture in self.pictures}

    def to_json(self) -> dict[str, Any]:
        tables = dict(keypoints=self.keypoints, videos=self.videos, images=self.images)
        return dict(
            asdict(self.overall),
            trained_on=self.trained_on,
            in_pool=self.in_pool,
            notes=self.notes,
            **{title: {name: asdict(scores) for name, scores in table.items()} for title, table in tables.items()},
        )

    def __str__(self) -> str:
        worst = sorted(self.images.items(), key=lambda row: (-row[1].missed, -(row[1].error or 0)))[:_WORST_SHOWN]
        tables = {
            "": {f"All {len(self.pictures)} images": self.overall},
            "Keypoints": self.keypoints,
            "Videos and folders": self.videos if len(self.videos) > 1 else {},
            "Worst images": dict(worst),
        }
        lines = [_line(("Error (px)", "Median", "PCK", "OKS AP", "Instances", "Missed", "Extra"), "")]
        for title, table in tables.items():
            lines += ["", title] if title and table else []
            lines += [_line(_cells(scores), name) for name, scores in table.items()]
        return "\n".join([*lines, "", *self.notes]).rstrip()


def _cells(scores: Scores) -> list[str]:
    figures = (scores.error, 2), (scores.median, 2), (scores.pck, 3), (scores.ap, 3)
    counts = scores.instances, scores.missed, scores.extra
    return ["-" if value is None else f"{value:.{digits}f}" for value, digits in figures] + list(map(str, counts))


def _line(cells: Sequence[str], name: str) -> str:
    widths = 10, 8, 7, 8, 11, 8, 7
    return ("".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)) + f"  {name}").rstrip()
