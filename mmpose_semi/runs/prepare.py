"""From what a user gave to the data and config of a work folder."""

import time
from dataclasses import replace

from ..compat.devices import resolve_device
from ..console import say
from ..data import Labels
from ..errors import UserError
from ..formats.coco import write_coco
from ..formats.files import write_text
from ..formats.sources import decoded
from ..inference.description import History
from ..inference.detector import Detector
from ..inference.locators import Locator, WholeFrames
from ..inference.own_locator import LearntLocator, OwnLocator
from ..models.config_files import config_text
from .configure import Plan, configure, estimator_of
from .framing import choose_framing
from .given import Given
from .history import Seen
from .identity import identity
from .lengths import Counts, derive_lengths
from .locating.crops import write_crops
from .locating.rounds import locator_from_labels
from .pool import Pool, write_pool
from .record import RunRecord
from .settings import UPRIGHT_ROTATION, derive_input_size, derive_rotation
from .split import Split, split_by_file, split_by_share
from .work_folder import WorkFolder

_MIN_OVERLAP = 1 / 3
_SECOND_ROUND = 2
"""The locator's second round takes about so many times its first, which ``--minutes`` must leave."""


def prepare(folder: WorkFolder, given: Given, began: float) -> None:
    """Fill an empty work folder. The user's images stay where they are. ``began`` is when, by ``perf_counter``."""
    options, labels, earlier = given.options, given.labels, Seen(given.earlier) if given.earlier else None
    detector = Detector(given.detector, resolve_device(options.device)) if given.detector else None
    framing = choose_framing(given)
    whole_frames = framing == "frames"

    split = (
        split_by_file(labels, given.val, earlier) if given.val else split_by_share(labels, options.val_share, earlier)
    )
    if options.compare and not split.val.images:
        raise UserError("--compare needs validation images, and none can be held out. Label more images.")
    for part, file in ((split.train, folder.file_of("labeled")), (split.val, folder.file_of("val"))):
        if part.images:
            boxed = _boxed_like(part, detector) if detector and not part.has_boxes else part
            write_coco(replace(boxed, schema={}), file, whole_frames=whole_frames, home=folder.data)
    before = time.perf_counter()
    learnt = _learn_to_locate(folder, given, split) if framing == "located" else None
    began -= _SECOND_ROUND * (time.perf_counter() - before)
    pool, regions = (
        Pool(0, 0, set()),
        [*dict.fromkeys([*labels.regions, *(given.earlier.description.regions if given.earlier else ())])],
    )
    if given.sources:
        own = learnt and OwnLocator(learnt, resolve_device(options.device))
        locator = own or (WholeFrames(regions) if whole_frames else detector)
        pool = write_pool(folder, given.sources, split.held_out, locator, options.max_frames)
    folder.write_history(_history(split, pool, earlier))

    plan = _plan(given, split, pool, whole_frames, learnt, began)
    write_text(folder.config, config_text(configure(folder, given, plan)))
    summary = _summary(given, split, pool, plan)
    origin = labels.format, labels.scorer
    record = RunRecord(identity(given), summary, whole_frames, given.detector, *origin, plan.lengths.teaching)
    replace(record, schema=labels.schema, regions=regions, bits=given.bits).write(folder.record_file)


def _learn_to_locate(folder: WorkFolder, given: Given, split: Split) -> LearntLocator:
    folder.write_locator(learnt := locator_from_labels(given, split.train))
    for part, file in ((split.train, folder.crops_of("labeled")), (split.val, folder.crops_of("val"))):
        if part.images:
            write_crops(part, learnt.body, file)
    return learnt


def _boxed_like(labels: Labels, locator: Locator) -> Labels:
    """Each instance takes the located box that overlaps its keypoints' box most, if one does by a third."""
    images = []
    for frame in decoded(labels.images, "Finding the labelled subjects"):
        found, instances = [subject.bounds for subject in locator(frame)], []
        for instance in frame.instances:
            own = instance.usable_box(frame.size)
            best = max(found, key=own.overlap, default=own)
            instances.append(replace(instance, box=best if own.overlap(best) >= _MIN_OVERLAP else own))
        images.append(replace(frame, instances=instances, pixels=None))
    return replace(labels, images=images)


def _history(split: Split, pool: Pool, earlier: Seen | None) -> History:
    labeled = {image.digest for image in split.train.images}
    own: History = {"labeled": labeled, "val": split.held_out.digests, "unlabeled": pool.digests}
    if earlier is None:
        return own
    if not earlier.is_known:
        say("The earlier model does not record its images, so it may have been trained on these validation images.")
    if dropped := earlier.history["labeled"] - labeled:
        say(f"{len(dropped)} of the earlier model's labelled images are not in --labels, and it may forget them.")
    return {role: digests | earlier.history[role] for role, digests in own.items()}


def _plan(
    given: Given, split: Split, pool: Pool, whole_frames: bool, locator: LearntLocator | None, began: float
) -> Plan:
    options, train, body = given.options, split.train, locator.body if locator else None
    width, height = options.input_size or (
        given.base.input_size if given.base else derive_input_size(train, whole_frames, body)
    )
    counts = Counts(len(train.instances), len(split.val.instances), pool.instances, pool.images, locator is not None)
    rotation = derive_rotation(train) if options.rotation is None else options.rotation
    return Plan(
        whole_frames=whole_frames,
        locator=locator,
        input_size=(width, height),
        rotation=UPRIGHT_ROTATION if body and body.turns else rotation,
        lengths=derive_lengths(given, estimator_of(given), (width, height), counts, began),
    )


def _summary(given: Given, split: Split, pool: Pool, plan: Plan) -> dict[str, str]:
    options, skeleton = given.options, given.labels.skeleton
    pairs = ", ".join(f"{skeleton.names[a]} / {skeleton.names[b]}" for a, b in skeleton.flip_pairs)
    method = str(options.method)
    if plan.lengths.labels_alone:
        method = "supervised, as the time is too short for the unlabelled data to help"
    elif not pool.instances and method != "supervised":
        method = "supervised, as there is no unlabelled data"
    framing = "whole frames" if plan.whole_frames else "a box around each subject"
    if plan.locator:
        framing += ", from the model's own locator" + " and turned upright" * plan.locator.body.turns
    counts = len(split.train.instances), len(split.val.instances), pool.instances
    return {
        "Method": method,
        **({"From": str(options.start_from)} if options.start_from else {}),
        "Instances": "{} labelled, {} held out, {} unlabelled".format(*counts),
        "Keypoints": ", ".join(skeleton.names),
        "Mirroring": f"on ({pairs})" if skeleton.mirror else f"off: {skeleton.mirror_doubt}",
        "Framing": framing,
        "Input size": "{} x {}".format(*plan.input_size),
        "Rotation": f"up to {plan.rotation:g} degrees",
        "Steps": str(plan.lengths.steps),
    }
