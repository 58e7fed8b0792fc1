"""What a project's ``config.yaml`` adds to its tables: links, videos, and the crops that frames were cut with."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from ...data import Box, Frame, Problem, Region
from ...errors import UserError
from ..assemble import unreadable_file
from ..fields import shown
from ..files import read_yaml
from ..locate import image_roots, locate_images
from ..video import frame_size


@dataclass(frozen=True)
class Settings:
    file: Path
    values: dict[str, Any]

    @classmethod
    def of_table(cls, table: Path, problems: list[Problem]) -> "Settings":
        folder = Path(os.path.abspath(table)).parent
        file = (folder.parent.parent if folder.parent.name == "labeled-data" else folder) / "config.yaml"
        try:
            return cls(file, read_yaml(file) if file.is_file() else {})
        except UserError as error:
            problems.append(unreadable_file(file, error, "Its skeleton and crops are left out."))
            return cls(file, {})

    def links(self, names: Sequence[str], problems: list[Problem]) -> Iterator[tuple[int, int]]:
        entries = self.values.get("skeleton")
        for place, entry in enumerate(entries if isinstance(entries, list) else (), 1):
            if not isinstance(entry, list) or len(entry) != 2:
                fault = f"has {len(entry)} names, where 2 are needed" if isinstance(entry, list) else "is not a pair"
            elif unknown := [name for name in entry if name not in names]:
                fault = f"names {shown(unknown[0])}, which is not among the labelled body parts"
            else:
                yield names.index(entry[0]), names.index(entry[1])
                continue
            if not re.fullmatch(r"(bodypart\d|objectA)+", "".join(map(str, entry))):  # a new project's placeholders
                problems.append(Problem(self.file, f"skeleton entry {place}", f"{fault}; left out."))

    @property
    def videos(self) -> dict[str, Any]:
        listed = self.values.get("video_sets")
        return listed if isinstance(listed, dict) else {}

    def regions(self, frames: Sequence[Frame]) -> list[Region]:
        """Every video has a `crop`, which counts only if the labelled frames were really cut with it."""
        crops = {}
        for video, entry in self.videos.items():
            edges = re.findall(r"\b\d{1,6}\b", str(entry.get("crop") if isinstance(entry, dict) else ""))
            if len(edges) == 4:
                left, right, top, bottom = map(int, edges)
                crops[video] = Box(left, top, right - left, bottom - top)
        sizes = {(frame.path.parent.name, frame.size) for frame in frames}
        used = [video for video, box in crops.items() if (stem_of(video), box[2:]) in sizes]
        if not any(_is_part(self._region(video, crops[video])) for video in used):
            return []
        labelled = {name for name, _ in sizes}
        return [
            self._region(video, box) for video, box in crops.items() if video in used or stem_of(video) not in labelled
        ]

    def _region(self, video: str, box: Box) -> Region:
        (file,) = locate_images([video], [*image_roots(self.file, None), self.file.parent / "videos"])
        with suppress(UserError):
            return Region(stem_of(video), box, frame_size(file))
        return Region(stem_of(video), box)


def stem_of(video: str) -> str:
    return PureWindowsPath(video).stem


def _is_part(region: Region) -> bool:
    return region.box[:2] != (0, 0) or region.source_size not in (None, region.box[2:])
