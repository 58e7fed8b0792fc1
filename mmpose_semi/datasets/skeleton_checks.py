"""Checks on mmpose's parsed metainfo, for faults that would otherwise train a wrong model in silence."""

from typing import Any

from ..data import Skeleton
from ..errors import UserError

Metainfo = dict[str, Any]


def keypoint_names(metainfo: Metainfo) -> list[str]:
    return [name for _, name in sorted(metainfo["keypoint_id2name"].items())]


def has_flip_pairs(metainfo: Metainfo) -> bool:
    return any(index != twin for index, twin in enumerate(metainfo["flip_indices"]))


def skeleton_of(metainfo: Metainfo) -> Skeleton:
    links = tuple((a, b) for a, b in metainfo["skeleton_links"])
    pairs = tuple((index, twin) for index, twin in enumerate(metainfo["flip_indices"]) if index < twin)
    return Skeleton(tuple(keypoint_names(metainfo)), links, pairs, tuple(map(float, metainfo["sigmas"])), bool(pairs))


def check_same_skeleton(labeled: Metainfo, other: Metainfo, setting: str) -> None:
    if keypoint_names(other) != keypoint_names(labeled):
        raise UserError(
            f"mismatched skeletons: {setting} has the keypoints {keypoint_names(other)}, "
            f"but the labelled set has {keypoint_names(labeled)}"
        )
    if list(other["flip_indices"]) != list(labeled["flip_indices"]):
        raise UserError(f"mismatched flip pairs: the metainfo of {setting} differs from the labelled set's in 'swap'")


def check_names_match_file(metainfo: Metainfo, ann_file: str) -> None:
    names = keypoint_names(metainfo)
    for category in metainfo.get("CLASSES", ()):
        listed = list(category.get("keypoints") or ())
        if listed != names and sorted(listed) == sorted(names):
            raise UserError(f"mismatched skeletons: {ann_file} orders its keypoints {listed}, the metainfo {names}")


def check_flip_pairs(metainfo: Metainfo) -> None:
    """For a run that mirrors: each twin is mutual, and left and right of one part are twins."""
    names, twins = keypoint_names(metainfo), metainfo["flip_indices"]
    by_name = Skeleton.from_names(names)
    for index, (twin, expected) in enumerate(zip(twins, by_name.flip_indices, strict=True)):
        if twins[twin] != index:
            fault = f"'{names[index]}' swaps with '{names[twin]}', but that one with '{names[twins[twin]]}'"
        elif by_name.mirror and expected not in (index, twin):
            fault = f"'{names[index]}' does not swap with '{names[expected]}'"
        else:
            continue
        raise UserError(f"mismatched flip pairs: {fault}; mend 'swap' in the metainfo, or take mirroring out")
