"""Which labelled images are held out. A picture is on one side only, whatever its copies are called."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from ..console import say
from ..data import Frame, Labels
from ..data.same_picture import KnownPictures, Look
from ..errors import UserError
from ..formats.sources import decoded
from .history import LabelledPictures, Seen


class HeldOut:
    """Pictures that must not be trained on, with or without their labels."""

    def __init__(self, frames: Sequence[Frame], earlier: Seen | None) -> None:
        self.digests = {frame.digest for frame in frames if frame.digest} | (
            earlier.history["val"] if earlier else set()
        )
        pictures = chain(decoded(frames, "Reading validation images"), earlier.pictures("val") if earlier else ())
        self._known = KnownPictures(Look(frame.picture) for frame in pictures)

    def __contains__(self, frame: Frame) -> bool:
        return frame.digest in self.digests or bool(self._known.find(frame.picture))


@dataclass(frozen=True)
class Split:
    train: Labels
    val: Labels
    held_out: HeldOut


def split_by_share(labels: Labels, share: float, earlier: Seen | None) -> Split:
    """Each image's side follows from its own pixels, so it stays as labels are added, renamed or sorted."""
    digests = {image.digest for image in labels.images}
    kept_out, barred = _earlier_roles(labels.images, earlier)
    candidates = sorted(digests - barred)
    held = kept_out | {digest for digest in candidates if int(digest, 16) < share * 16 ** len(digest)}
    if share and not held:
        held = set(candidates[:1])
    if held == digests:
        held.discard(max(held - kept_out, default=""))
    held -= _with_lookalikes_outside(labels.images, held) - kept_out
    val = replace(labels, images=[image for image in labels.images if image.digest in held])
    return _without(labels, val, earlier)


def split_by_file(labels: Labels, val: Labels, earlier: Seen | None) -> Split:
    _, barred = _earlier_roles(val.images, earlier)
    if seen := sum(image.digest in barred for image in val.images):
        say(f"{seen} validation images were trained on by the earlier model, and are not scored.")
    split = _without(
        labels, replace(val, images=[image for image in val.images if image.digest not in barred]), earlier
    )
    if dropped := len(labels.images) - len(split.train.images):
        say(f"{dropped} labelled images are also validation images, and are not trained on.")
    return split


def _earlier_roles(frames: Sequence[Frame], earlier: Seen | None) -> tuple[set[str], set[str]]:
    """The digests of the frames that an earlier model was validated on, and of those that it learnt from."""
    if earlier is None:
        return set(), set()
    roles = earlier.among(frames, by_look=("val", "labeled", "unlabeled"))
    learnt = roles["labeled"] | roles["unlabeled"]
    return roles["val"] - learnt, learnt


def _with_lookalikes_outside(frames: Sequence[Frame], held: set[str]) -> set[str]:
    """The held pictures that have a compressed or scaled copy among the others."""
    if not held:
        return set()
    pictures = LabelledPictures([frame for frame in frames if frame.digest in held])
    return pictures.seen_in(_read(frame for frame in frames if frame.digest not in held))


def _without(labels: Labels, val: Labels, earlier: Seen | None) -> Split:
    test_frames = [Frame(path, bits=labels.images[0].bits) for path in labels.test_images]
    held_out = HeldOut([*val.images, *test_frames], earlier)
    kept = labels.images
    if held_out.digests or test_frames:
        kept = [frame.without_pixels() for frame in _read(labels.images) if frame not in held_out]
    if not kept:
        raise UserError("every labelled image is a validation image, which leaves none to train on. Use --val-share.")
    return Split(replace(labels, images=kept), val, held_out)


def _read(frames: Iterable[Frame]) -> Iterable[Frame]:
    return decoded(list(frames), "Reading the labelled images")
