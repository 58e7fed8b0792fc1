from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from .instance import Instance, individual_name


@dataclass(eq=False)
class Frame:
    """One picture, and the subjects that are known in it.

    Attributes:
        path: The image file. For a frame that was never saved, its video.
        width: Like ``height``, 0 while it is not known.
        id: The picture's id in COCO files.
        other_subjects: How many more are marked, but have no keypoints.
        video: The video that it came from, of which it is frame ``number``.
        digest: Of its pixels, once they have been read for it.
        bits: The depth expected of its data set, if that has more than 8.
        uncorrected: Whether it was suggested, and its labels are still the model's.
        pixels: ``(H, W, 3)``, uint8 BGR. Only frames that are being worked on hold them, and lost ones never do.
    """

    path: Path
    width: int = 0
    height: int = 0
    instances: list[Instance] = field(default_factory=list)
    id: int | str | None = None
    other_subjects: int = 0
    video: Path | None = None
    number: int | None = None
    digest: str = ""
    bits: int = 0
    uncorrected: bool = False
    pixels: np.ndarray | None = field(default=None, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def name(self) -> str:
        return f"{self.video.stem}_{self.number:06}" if self.video else self.path.stem

    @property
    def address(self) -> str:
        """Tells it from every other frame."""
        return f"{self.video}:{self.number}" if self.video else str(self.path)

    @property
    def recording(self) -> Path:
        """Its video, or else its folder: labelling tools keep the frames of each video in one."""
        return self.video or self.path.parent

    @property
    def named(self) -> dict[str, Instance]:
        """Its predicted subjects by their tracks' names, or else numbered."""
        return {one.individual or individual_name(place): one for place, one in enumerate(self.instances, 1)}

    @property
    def picture(self) -> np.ndarray:
        """The pixels of a frame that holds them."""
        assert self.pixels is not None
        return self.pixels

    def follows(self, other: "Frame") -> bool:
        """Whether it is the next frame of the same video."""
        return self.video is not None and (self.video, self.number) == (other.video, (other.number or 0) + 1)

    def with_pixels(self, pixels: np.ndarray) -> "Frame":
        return replace(self, pixels=pixels, width=pixels.shape[1], height=pixels.shape[0])

    def without_pixels(self) -> "Frame":
        return replace(self, pixels=None)
