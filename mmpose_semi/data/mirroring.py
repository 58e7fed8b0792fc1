"""Whether a mirrored image, with its pairs exchanged, is labelled as its labeller would have labelled it.

That holds if every keypoint without a partner, and the middle of every pair, lies on the body's midline.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import Fault
from .sides import may_be_sided, names_a_side
from .skeleton import Skeleton

_MOST_SUBJECTS = 2000
_OFF_MIDLINE, _ONE_SIDED = 0.12, 0.8
"""A point is on one side if it is this many body widths off the midline, the same way in this share of the labels."""
_STILL = 0.2
"""A point that moves less than this share of what the body does is part of the scene."""
_ENOUGH_TO_SEE_MOTION = 4


def with_mirroring_decided(skeleton: Skeleton, keypoints: np.ndarray) -> Skeleton:
    """From labels ``(N, K, 3)``."""
    if not skeleton.flip_pairs:
        return skeleton
    sample = keypoints[:: -(-len(keypoints) // _MOST_SUBJECTS)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # what is not labelled is NaN
        doubt = _doubt(skeleton, np.where(sample[..., 2:] > 0, sample[..., :2], np.nan))
    return replace(skeleton, mirror=not doubt, mirror_doubt=doubt)


def with_stated_pairs(skeleton: Skeleton, pairs: Sequence[str], keypoints: np.ndarray) -> Skeleton:
    """Each is ``LEFT:RIGHT``, or ``NAME:NAME`` for a point that is its own twin. ``none`` turns mirroring off."""
    if list(pairs) == ["none"]:
        return replace(skeleton, mirror=False, mirror_doubt="as --flip-pairs says")
    names, stated = skeleton.names, []
    for pair in pairs:
        cuts = ((pair[:place], pair[place + 1 :]) for place, letter in enumerate(pair) if letter == ":")
        if not (found := next((cut for cut in cuts if set(cut) <= set(names)), None)):
            raise Fault(f"'{pair}' is not LEFT:RIGHT with two of {', '.join(names)}")
        stated.append((names.index(found[0]), names.index(found[1])))
    taken = {index for pair in stated for index in pair}
    kept = [pair for pair in skeleton.flip_pairs if taken.isdisjoint(pair)]
    paired = Skeleton.from_names(names, skeleton.links, skeleton.sigmas, [*kept, *(p for p in stated if p[0] != p[1])])
    return with_mirroring_decided(replace(paired, vouched=frozenset(taken)), keypoints)


def _doubt(skeleton: Skeleton, xy: np.ndarray) -> str:
    names, twins = skeleton.names, skeleton.flip_indices
    left, right = np.transpose(skeleton.flip_pairs)
    middles = (xy + xy[:, twins]) / 2
    centre, across = np.nanmedian(middles[:, left], axis=1), _across(xy[:, left] - xy[:, right])
    width, offsets = np.linalg.norm(across, axis=1, keepdims=True), middles - centre[:, None]
    # A far point swings out further as the body bends.
    sideways = (offsets * across[:, None]).sum(2) / width / np.maximum(width, np.linalg.norm(offsets, axis=2) / 2)
    for index, name in enumerate(names):
        own, is_alone = sideways[:, index][np.isfinite(sideways[:, index])], twins[index] == index
        if index in skeleton.vouched or not np.isfinite(xy[:, index]).any():
            continue
        if is_alone and names_a_side(name):
            return f"'{name}' names a side, and has no certain partner"
        if is_alone and _is_still(xy[:, index], centre, np.nanmedian(width)):
            return f"'{name}' is part of the scene, and has no partner"
        is_one_sided = len(own) and max(np.mean(own > _OFF_MIDLINE), np.mean(own < -_OFF_MIDLINE)) >= _ONE_SIDED
        if is_one_sided and (is_alone or len(own) >= 2 * _ENOUGH_TO_SEE_MOTION):
            return f"'{name}' lies on one side of the body, and has no partner on the other"
        if is_alone and len(own) < _ENOUGH_TO_SEE_MOTION and not (len(own) and np.abs(own).max() < 2 * _OFF_MIDLINE):
            return f"too few labels show that '{name}' lies on the midline"
        if is_alone and may_be_sided(name) and np.median(np.abs(own)) > 2 * _OFF_MIDLINE:
            return f"'{name}' may lie on one side of the body, and has no partner"
    return ""


def _across(lines: np.ndarray) -> np.ndarray:
    """``(N, 2)``: the mean of the pairs' lines ``(N, P, 2)``, whichever way round each pair was stated."""
    best_known = int(np.isfinite(lines).sum((0, 2)).argmax())
    products = lines * lines[:, best_known, None]
    agreement = np.nansum(products, axis=(0, 2))
    aligned = lines * np.where(agreement < 0, -1, 1)[:, None]
    return np.nanmean(aligned, axis=1)


def _is_still(point: np.ndarray, body: np.ndarray, width: float) -> bool:
    own, moved = (np.nanmedian(np.linalg.norm(xy - np.nanmedian(xy, axis=0), axis=1)) for xy in (point, body))
    seen = int(np.isfinite(point).all(1).sum())
    return seen >= _ENOUGH_TO_SEE_MOTION and moved > width / 2 and own < _STILL * moved
