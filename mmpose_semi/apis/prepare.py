"""From a user's labels and unlabelled sources to the data and config of a work folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from ..formats.coco import write_coco
from ..formats.files import PathLike, write_text
from ..formats.images import read_image
from ..formats.labels import read_labels, without_damaged_images
from ..formats.records import Labels
from .config_text import config_text
from .configure import Base, Plan, configure, method_config
from .console import say
from .detector import Detector
from .pool import KnownImages, write_pool
from .settings import derive_input_size, derive_rotation, derive_steps
from .sources import Sources
from .work_folder import RunRecord, WorkFolder

PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class Request:
    """The arguments of ``train`` that decide what is trained."""

    labels: PathLike
    images: PathLike | None
    unlabeled: Sequence[PathLike]
    method: str
    val: PathLike | None
    val_share: float
    steps: int | None
    seed: int
    input_size: tuple[int, int] | None
    rotation: float | None
    max_frames: int
    detector: tuple[PathLike, PathLike] | None
    detector_class: int
    base: PathLike | None
    checkpoint: PathLike | None

    def __post_init__(self) -> None:
        method_config(self.method)
        rules = {
            "--val-share must be at least 0 and under 1": 0 <= self.val_share < 1,
            "--steps and --max-frames must be at least 1": min(self.max_frames, 1 if self.steps is None else self.steps)
            >= 1,
            "--seed must be from 0 to 4294967295": 0 <= self.seed < 2**32,
            "--rotation must be from 0 to 180 degrees": 0 <= (self.rotation or 0) <= 180,
            "--input-size must be multiples of 32, up to 1024": all(
                0 < side <= 1024 and side % 32 == 0 for side in self.input_size or ()
            ),
            "--checkpoint needs its config as --base": bool(self.base or not self.checkpoint),
        }
        for rule, kept in rules.items():
            if not kept:
                raise UserError(f"{rule}.")

    def identity(self, labels: Labels) -> dict[str, Any]:
        """What must be the same when a run is resumed. Folders may have moved."""
        points = b"".join(instance.keypoints.astype(np.float32).tobytes() for instance in labels.instances)
        plain = {name: getattr(self, name) for name in ("method", "val_share", "steps", "seed", "rotation")}
        names = dict(unlabeled=[Path(path).name for path in self.unlabeled], val=self.val and Path(self.val).name)
        size = self.input_size and list(self.input_size)
        return dict(plain, **names, input_size=size, labels=hashlib.sha256(points).hexdigest()[:16])


def prepare(folder: WorkFolder, request: Request) -> None:
    """Fill an empty work folder. The user's images stay where they are."""
    base = Base.read(request.base, request.checkpoint) if request.base else None
    labels = _read(request.labels, request.images, folder.data / "labeled_frames")
    identity = request.identity(labels)
    sources = Sources.find(() if request.method == "supervised" else request.unlabeled, request.images)
    detector = Detector(*request.detector, request.detector_class) if request.detector else None
    whole_frames = _takes_whole_frames(request, labels, sources)

    train, val = _split(labels, request, folder)
    for part, file in ((train, folder.labeled), (val, folder.val)):
        if part.images:
            if detector and not part.has_boxes:
                _box_like_detector(part, detector)
            write_coco(part, file, whole_frames=whole_frames)
    pool_size = 0
    if sources.stills or sources.videos:
        held_out = KnownImages([image.path for image in val.images])
        pool_size = write_pool(folder, sources, held_out, whole_frames, detector, request.max_frames)

    input_size = request.input_size or (base.input_size if base else derive_input_size(train, whole_frames))
    rotation = derive_rotation(train) if request.rotation is None else request.rotation
    steps = request.steps or derive_steps(input_size, len(train.instances) + pool_size)
    plan = Plan(len(labels.skeleton.names), whole_frames, input_size, rotation, steps, request.seed, base)
    method, skeleton = request.method if pool_size else "supervised", labels.skeleton
    pairs = ", ".join(f"{skeleton.names[a]} / {skeleton.names[b]}" for a, b in skeleton.flip_pairs)
    summary = {
        "Method": method if method == request.method else "supervised, as there is no unlabelled data",
        "Instances": f"{len(train.instances)} labelled, {len(val.instances)} held out, {pool_size} unlabelled",
        "Keypoints": ", ".join(skeleton.names),
        "Mirroring": f"on ({pairs})" if skeleton.mirror else f"off: {skeleton.mirror_doubt}",
        "Framing": "whole frames" if whole_frames else "a box around each subject",
        "Input size": f"{input_size[0]} x {input_size[1]}",
        "Rotation": f"up to {rotation:g} degrees",
        "Steps": str(steps),
    }
    write_text(folder.config, config_text(configure(folder, method, plan)))
    settings = detector.settings if detector else None
    folder.write_record(RunRecord(identity, summary, whole_frames, settings, labels.format, labels.scorer))


def _read(path: PathLike, images: PathLike | None, frames_dir: Path) -> Labels:
    labels = without_damaged_images(read_labels(path, images, frames_dir))
    for problem in labels.problems[:PROBLEMS_SHOWN]:
        say(str(problem))
    if len(labels.problems) > PROBLEMS_SHOWN:
        say(f"... and {len(labels.problems) - PROBLEMS_SHOWN} more problems, which 'mmpose-semi check' lists.")
    return labels


def _takes_whole_frames(request: Request, labels: Labels, sources: Sources) -> bool:
    """Both streams are framed alike, or the network would learn to tell them apart."""
    if request.detector:
        return False
    several = request.labels if labels.several_subjects else sources.crowded
    if several and sources.unboxed:
        raise UserError(
            f"{sources.unboxed}: has no boxes, and {several} shows several subjects in an image. "
            "Pass --detector CONFIG CHECKPOINT, or give --unlabeled a COCO .json with boxes."
        )
    return not several and (sources.unboxed is not None or sources.only_whole_frames or not labels.has_boxes)


def _split(labels: Labels, request: Request, folder: WorkFolder) -> tuple[Labels, Labels]:
    if request.val:
        val = _read(request.val, request.images, folder.data / "val_frames")
        if val.skeleton.names != labels.skeleton.names:
            raise UserError(f"{request.val}: its keypoints differ from those of {request.labels}. Label both alike.")
        held = {image.path.resolve() for image in val.images}
        val = replace(val, skeleton=labels.skeleton)
    else:
        paths = list(dict.fromkeys(image.path.resolve() for image in labels.images))
        count = min(max(round(request.val_share * len(paths)), int(request.val_share > 0)), len(paths) - 1)
        held = {paths[index] for index in np.random.default_rng(request.seed).permutation(len(paths))[:count]}
        val = replace(labels, images=[image for image in labels.images if image.path.resolve() in held])
    kept = [image for image in labels.images if image.path.resolve() not in held]
    if not kept:
        raise UserError(f"{request.val}: holds every labelled image, which leaves none to train on. Use --val-share.")
    if request.val and len(kept) < len(labels.images):
        say(f"{len(labels.images) - len(kept)} labelled images are also validation images, and are not trained on.")
    return replace(labels, images=kept), val


def _box_like_detector(labels: Labels, detector: Detector) -> None:
    """Give each instance the detection that overlaps its keypoints' box most, if one does by a third."""
    for image in labels.images:
        found = np.array([box.xywh for box in detector(read_image(image.path), image.path, 0)]).reshape(-1, 4)
        for instance in image.instances:
            own = np.array(instance.usable_box(image.width, image.height))
            sides = np.minimum(found[:, :2] + found[:, 2:], own[:2] + own[2:]) - np.maximum(found[:, :2], own[:2])
            shared = sides.clip(0).prod(1)
            overlap = shared / (found[:, 2:].prod(1) + own[2:].prod() - shared)
            if overlap.max(initial=0) >= 1 / 3:
                instance.box = tuple(found[overlap.argmax()].tolist())
