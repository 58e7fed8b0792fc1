"""How long a run and its stages are: from the data, the device, ``--steps`` and ``--minutes``."""

import time
from dataclasses import dataclass, replace

import torch

from ..compat.devices import resolve_device
from ..datasets.pipelines import Spec
from ..errors import UserError
from ..models.config_files import read_config
from ..models.methods.default import LONGEST_START, START
from .assessment import LABELS_CHECKED, POOL_SAMPLE
from .costs import Cost
from .given import Given
from .pseudo_labels import DOUBT_SAMPLE
from .settings import GOING_ON_SAVING, MAX_STEPS, derive_steps, wanted_steps
from .teaching import TEACHER, Teaching, teacher_model, tokens_for
from .work_folder import WorkFolder

TEACHING_SECONDS = 22 * 60
"""What all stages take on the reference machine, with plenty of data."""
GPU_FACTOR = 4
"""A GPU does this many times the work, and still takes less time."""
FEWEST_STEPS_FOR_TEACHER = 1000
"""A small network that gets fewer ends worse for the time that its teacher took."""
FEWEST_STEPS_FOR_POOL = 800
"""In the time of fewer steps of the default recipe, the labels alone give the better model."""
_START_AND_END, _EACH_STAGE = 9.0, 2.5
"""Seconds of importing and the report, and of building, saving and exporting a stage."""
_MOST_VALIDATIONS, _VALIDATION_SHARE = 10, 0.03


@dataclass(frozen=True)
class Counts:
    """Of instances, and of the pool's images. ``located`` instances have crops that fit them closely."""

    labeled: int
    val: int
    unlabeled: int
    pool_images: int
    located: bool = False


@dataclass(frozen=True)
class Lengths:
    """``steps`` are those of the run if it takes no teacher. With ``labels_alone``, there is no time for the pool."""

    steps: int
    teaching: Teaching | None = None
    validations: int = _MOST_VALIDATIONS
    labels_alone: bool = False


def derive_lengths(given: Given, estimator: Spec, input_size: tuple[int, int], counts: Counts, began: float) -> Lengths:
    """``began`` is the clock's reading when the command was called."""
    options, device = given.options, resolve_device(given.options.device)
    if options.minutes:
        return _by_the_clock(given, estimator, input_size, counts, began, device)
    share = (GPU_FACTOR if device.type == "cuda" else 1) / (GOING_ON_SAVING if given.earlier else 1)
    instances = counts.labeled + counts.unlabeled
    usual = derive_steps(input_size, instances)
    if options.backbone:  # in about the time that ResNet-18 would take
        usual = min(usual, int(TEACHING_SECONDS / _step(Cost.counted(estimator, input_size), given, counts)))
    steps = options.steps or max(1, int(share * usual))
    if not (teaching := _teaching(given, counts, steps, tokens=196)):
        return Lengths(steps)
    seconds = TEACHING_SECONDS * min(1, wanted_steps(3 * instances) / MAX_STEPS) * steps / usual
    teacher = teacher_model(teaching, input_size, len(given.labels.skeleton.names))
    teaching = _fitted(teaching, seconds, Cost.counted(**teacher), Cost.counted(estimator, input_size), given, counts)
    return Lengths(steps, replace(teaching, student_steps=options.steps or teaching.student_steps))


def _by_the_clock(
    given: Given, estimator: Spec, input_size: tuple[int, int], counts: Counts, began: float, device: torch.device
) -> Lengths:
    options, passes = given.options, _passes(given)
    small, allowed = Cost.timed(estimator, input_size, device), 60 * (options.minutes or 0)
    validating = small.step(0, 2 * passes * counts.val)
    validations = min(_MOST_VALIDATIONS, max(1, int(_VALIDATION_SHARE * allowed / validating)))
    reported = passes * (counts.val + min(counts.labeled, LABELS_CHECKED)) + (passes + 3) * min(
        counts.unlabeled, POOL_SAMPLE
    )
    allowed -= _START_AND_END + _EACH_STAGE + validations * validating + small.step(0, reported)

    def seconds_left() -> float:
        return allowed - (time.perf_counter() - began)

    if seconds_left() <= 0:
        least = (options.minutes or 0) - seconds_left() / 60
        raise UserError(f"--minutes: reading the data and writing the report alone take about {least:.1f}. Give more.")
    steps = max(1, int(seconds_left() / _step(small, given, counts)))
    if teaching := _teaching(given, counts, steps, tokens_for(allowed / small.step(8))):
        model = teacher_model(teaching, input_size, len(given.labels.skeleton.names))
        teacher = Cost.timed(**model, device=device)
        asking = _EACH_STAGE + small.step(0, (passes + 3) * min(counts.unlabeled, DOUBT_SAMPLE))
        seconds = max(0, seconds_left() - asking * bool(teaching.scout_steps))
        plain_steps = max(1, int(seconds / _step(small, given, counts)))
        teaching = replace(teaching, scout_steps=teaching.scout_steps and _scout_steps(plain_steps))
        rating = teacher.step(0, (passes + teaching.close_ups) * counts.val)
        seconds -= 3 * _EACH_STAGE + rating
        if _fitted(teaching, seconds, teacher, small, given, counts).second_steps:  # the first teacher is rated too
            seconds -= rating
        teaching = _fitted(teaching, seconds, teacher, small, given, counts)
        if not teaching.scout_steps or teaching.scout_steps + teaching.student_steps >= FEWEST_STEPS_FOR_TEACHER:
            return Lengths(plain_steps, teaching, validations)
        steps = max(1, int(seconds_left() / _step(small, given, counts)))
    if options.method == "default" and counts.unlabeled and not given.earlier and steps < FEWEST_STEPS_FOR_POOL:
        return Lengths(max(1, int(seconds_left() / small.step(8))), validations=validations, labels_alone=True)
    return Lengths(steps, validations=validations)


def _teaching(given: Given, counts: Counts, steps: int, tokens: int) -> Teaching | None:
    """Without its lengths, but for the scout's."""
    options = given.options
    if options.teacher == "none" or options.method != "default" or not counts.unlabeled:
        return None
    fresh = Teaching(
        TEACHER, tokens, counts.labeled / (counts.labeled + counts.unlabeled), close_ups=not counts.located
    )
    run = WorkFolder.around(given.earlier.files.folder) if given.earlier else None
    before = run.record().teaching if run and run.teacher.model.checkpoint.exists() else None
    if run and before and options.teacher in ("auto", before.teacher):
        return replace(fresh, teacher=before.teacher, tokens=before.tokens, earlier=str(run.teacher.model.checkpoint))
    if options.teacher != "auto":
        return replace(fresh, teacher=options.teacher)
    if options.base or given.earlier or ((options.steps or options.minutes) and steps < FEWEST_STEPS_FOR_TEACHER):
        return None
    return replace(fresh, scout_steps=_scout_steps(steps))


def _scout_steps(steps: int) -> int:
    return max(1, int(min(START * steps, LONGEST_START)))


def _fitted(teaching: Teaching, seconds: float, teacher: Cost, small: Cost, given: Given, counts: Counts) -> Teaching:
    passes = (_passes(given) + teaching.close_ups) * counts.unlabeled / counts.pool_images
    return teaching.within(
        seconds - teaching.scout_steps * small.step(8), teacher, small, counts.labeled, counts.pool_images, passes
    )


def _passes(given: Given) -> int:
    """Of one prediction, with its flip test."""
    return 2 if given.labels.skeleton.mirror else 1


def _step(cost: Cost, given: Given, counts: Counts) -> float:
    """The mean seconds of a step of the method's own recipe."""
    if not counts.unlabeled:
        return cost.step(8)
    trained, seen, networks = read_config(given.options.recipe).get("step_cost", (16, 16, 1))
    return cost.step(trained, seen) + (networks - 1) * cost.update
