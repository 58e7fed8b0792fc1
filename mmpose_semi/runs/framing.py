"""How a run's subjects are framed. Both streams are framed alike, or the network would learn to tell them apart."""

import numpy as np

from ..data import Labels
from ..data.body import length_of
from ..errors import UserError
from ..inference.description import Framing
from .given import Given
from .settings import MAX_AREA, derive_rotation, wanted_input

SMALL_SHARE = 0.3
"""A subject is small if it is shorter than this share of its frame's longer side."""


def choose_framing(given: Given) -> Framing:
    options, labels, sources = given.options, given.labels, given.sources
    several = options.labels if labels.several_subjects else sources.crowded
    before = given.earlier.description.framing if given.earlier else None
    if before == "frames" and (several or given.detector):
        raise UserError(
            f"{options.start_from}: was trained on whole frames with one subject, so it cannot go on with "
            "several subjects or a detector. Train without --from."
        )
    if (before, options.locator) in (("frames", "own"), ("located", "none")):
        raise UserError(
            f"{options.start_from}: is framed otherwise than --locator {options.locator} asks. Drop one of the two."
        )
    if before in ("frames", "located"):
        return before
    if options.locator == "own":
        return "located"
    if given.detector:
        return "boxes"
    lacks_boxes = sources.unboxed is not None or not (labels.has_boxes or sources)
    if several or before == "boxes":
        if lacks_boxes and options.locator == "auto" and not before:
            return "located"
        if sources.unboxed:
            need = f"{several} shows several subjects in an image" if several else "the earlier model takes boxes"
            raise UserError(
                f"{sources.unboxed}: has no boxes, and {need}. "
                "Pass --locator own or --detector CONFIG CHECKPOINT, or give --unlabeled a COCO .json with boxes."
            )
        return "boxes"
    if labels.has_boxes and not sources.unboxed and not sources.only_whole_frames:
        return "boxes"
    is_free = options.locator == "auto" and not (options.base or options.input_size or before or labels.regions)
    return "located" if is_free and _is_small(labels) else "frames"


def _is_small(labels: Labels) -> bool:
    """So small that whole frames blur it, or, from overhead, that turning it upright pays."""
    shares = [length_of(one.labeled_xy) / max(image.size) for image in labels.images[:500] for one in image.instances]
    is_blurred = wanted_input(labels, lambda image, _: image.size)[0] > MAX_AREA
    return 0 < float(np.median(shares)) < SMALL_SHARE and (is_blurred or derive_rotation(labels) == 180)
