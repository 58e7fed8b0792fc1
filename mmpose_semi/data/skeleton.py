"""The keypoints of a kind of subject: names, links, mirror pairs and OKS sigmas."""

import colorsys
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import Fault
from .sides import pair_sides

DEFAULT_SIGMA = 0.05
MAX_KEYPOINTS = 1000

_COCO_LIMBS = dict(eye=0.025, ear=0.035, shoulder=0.079, elbow=0.072, wrist=0.062, hip=0.107, knee=0.087, ankle=0.089)
COCO_SIGMAS = {"nose": 0.026} | {
    f"{side}_{part}": sigma for part, sigma in _COCO_LIMBS.items() for side in ("left", "right")
}


@dataclass(frozen=True)
class Skeleton:
    """Indices are 0-based. Images may be mirrored only where `mirror` is true, whatever `flip_pairs` holds."""

    names: tuple[str, ...]
    links: tuple[tuple[int, int], ...]
    flip_pairs: tuple[tuple[int, int], ...]
    sigmas: tuple[float, ...]
    mirror: bool
    mirror_doubt: str = field(default="", compare=False)  # why `mirror` is off
    vouched: frozenset[int] = field(default=frozenset(), compare=False)  # keypoints whose twins the user has stated

    @classmethod
    def from_names(
        cls,
        names: Iterable[str],
        links: Iterable[Sequence[int]] = (),
        sigmas: Iterable[float] | None = None,
        flip_pairs: Iterable[Sequence[int]] = (),
    ) -> "Skeleton":
        """Pair left with right by name, beyond any `flip_pairs` given. Labels have the last word on `mirror`.

        Sigmas default to COCO's for COCO's 17 names, else to `DEFAULT_SIGMA`.
        """
        names = tuple(str(name).strip() for name in names)
        if not 0 < len(names) <= MAX_KEYPOINTS:
            raise Fault(f"{len(names)} keypoints, where 1 to {MAX_KEYPOINTS} are supported")
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise Fault(f"{count} keypoints are named '{name}'")
        joined = tuple((int(a), int(b)) for a, b in links)
        if any(not 0 <= end < len(names) for link in joined for end in link):
            raise Fault(f"a skeleton link points outside the {len(names)} keypoints")
        sigmas = _default_sigmas(names) if sigmas is None else tuple(float(sigma) for sigma in sigmas)
        if len(sigmas) != len(names) or not all(0 < sigma < math.inf for sigma in sigmas):
            raise Fault(f"sigmas must be {len(names)} positive numbers, one for each keypoint")
        stated = [(int(a), int(b)) for a, b in flip_pairs]
        if len({end for pair in stated for end in pair if 0 <= end < len(names)}) != 2 * len(stated):
            raise Fault(f"flip pairs must be distinct keypoints from 0 to {len(names) - 1}")
        pairs, doubt = pair_sides(names, stated)
        return cls(names, joined, pairs, sigmas, mirror=not doubt, mirror_doubt=doubt)

    @property
    def flip_indices(self) -> list[int]:
        """For each keypoint, the one it becomes in a mirror."""
        indices = list(range(len(self.names)))
        for left, right in self.flip_pairs:
            indices[left], indices[right] = right, left
        return indices

    def in_order(self, order: Sequence[int]) -> "Skeleton":
        """With the keypoints at these places first to last."""
        place = {old: new for new, old in enumerate(order)}
        links, pairs = (tuple((place[a], place[b]) for a, b in ends) for ends in (self.links, self.flip_pairs))
        names, sigmas = tuple(self.names[old] for old in order), tuple(self.sigmas[old] for old in order)
        return Skeleton(names, links, pairs, sigmas, self.mirror, self.mirror_doubt)

    @property
    def colors(self) -> list[list[int]]:
        """A distinct RGB colour for each keypoint."""
        hues = (0.85 * index / len(self.names) for index in range(len(self.names)))
        return [[round(255 * channel) for channel in colorsys.hsv_to_rgb(hue, 0.85, 1)] for hue in hues]

    def metainfo(self, dataset_name: str) -> dict[str, Any]:
        """mmpose's raw `dataset_info`, in plain values that a config file can hold."""
        names, colors = self.names, self.colors
        return dict(
            dataset_name=dataset_name,
            keypoint_info={
                i: dict(name=names[i], id=i, color=colors[i], type="", swap="" if other == i else names[other])
                for i, other in enumerate(self.flip_indices)
            },
            skeleton_info={
                i: dict(link=(names[a], names[b]), id=i, color=list(colors[b])) for i, (a, b) in enumerate(self.links)
            },
            joint_weights=[1.0] * len(names),
            sigmas=list(self.sigmas),
        )


def unnamed_keypoints(count: int) -> list[str]:
    return [f"kp{index}" for index in range(count)]


def _default_sigmas(names: tuple[str, ...]) -> tuple[float, ...]:
    coco = {_letters(name): sigma for name, sigma in COCO_SIGMAS.items()}
    if sorted(map(_letters, names)) == sorted(coco):
        return tuple(coco[_letters(name)] for name in names)
    return (DEFAULT_SIGMA,) * len(names)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
