"""The staged default: how long each of its stages is, and their configs.

A *scout*, which is the start of the small network's own run, shows whether the task is hard. If it is, a strong teacher
learns the labels, labels the pool, learns that too, labels the pool again, and the small network learns from that.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from mmengine import Config

from ..bundled import configs_folder
from ..datasets.pipelines import Spec
from ..models.config_files import plain_values, read_config, without_pretrained
from ..models.methods.default import HARDER
from .costs import Cost

TEACHER = "timm/vit_small_patch14_dinov2.lvd142m"
TEACHER_LR, TEACHER_AREA = 2e-3, 192 * 192
TEACHER_BATCH, STUDENT_BATCH = 8, 12
FEWEST_IN_BATCH = 2
"""Of each stream. Beyond that, labelled and pseudo-labelled images are drawn about equally often each."""
SECOND_HARDER = [dict(type="RandomWarp", rotate=15, scale=0.15), dict(type="JointCutout", count=2)]
FIRST_STEPS = 300, 700
"""For 100 labels or fewer, and at most. More would only learn the labels by heart."""
LEARNT_BY_HEART = 20
"""A student that draws each of the pool's subjects more often than this needs harder views of them."""
_SHARED = ("estimator", "input_size", "precision")


@dataclass(frozen=True)
class Teaching:
    """Fixed before the first step, so that a resumed run is the same run.

    Attributes:
        teacher: A model of timm, whose transformer sees about ``tokens`` patches.
        labeled_share: Of all instances.
        earlier: The weights of an earlier run's teacher, to go on from.
        close_ups: Whether the teacher learns close-ups too, and looks at one for each subject.
        scout_steps: 0 if the teacher is taken without asking a scout.
        second_steps: 0 if the time allows only one round.
        first_labeled: How many of the pool's images the first teacher labels.
        labeled: How many the last one labels.
    """

    teacher: str
    tokens: int
    labeled_share: float
    earlier: str | None = None
    close_ups: bool = False
    scout_steps: int = 0
    first_steps: int = 0
    first_labeled: int = 0
    second_steps: int = 0
    labeled: int = 0
    student_steps: int = 0

    def within(self, seconds: float, teacher: Cost, student: Cost, labels: int, pool: int, passes: float) -> "Teaching":
        """With lengths that fit the time. Labelling one of the ``pool`` images takes so many forward passes."""
        step, labelling = teacher.step(TEACHER_BATCH), teacher.step(0, passes) - teacher.update
        first = min(max(FIRST_STEPS[0], labels + 200), FIRST_STEPS[1], int(0.55 * seconds / step))
        left = seconds - first * step
        second = int(0.28 * left / step)
        second *= second >= FIRST_STEPS[0] / 2  # a shorter round would not earn its labelling back
        first_labeled = min(pool, int(0.1 * left / labelling)) if second else 0
        labeled = min(pool, int((0.2 if second else 0.25) * left / labelling))
        left -= second * step + (first_labeled + labeled) * labelling
        student_steps = int(left / student.step(STUDENT_BATCH))
        rounds = replace(self, first_steps=max(1, first), first_labeled=first_labeled, second_steps=second)
        return replace(rounds, labeled=max(1, labeled), student_steps=max(1, student_steps))


def tokens_for(small_steps: float) -> int:
    """For a run with the time for so many steps of the small network. Short ones gain more from steps than detail."""
    return 100 if small_steps < 2000 else 144 if small_steps < 4500 else 196


def timm_estimator(name: str) -> Spec:
    estimator = plain_values(read_config(configs_folder() / "_base_/models/timm.py").model.estimator)
    estimator["backbone"]["name"] = name
    return estimator


def teacher_model(teaching: Teaching, student_size: tuple[int, int], keypoints: int) -> Spec:
    """Its input may be larger than the student's, which costs a transformer nothing."""
    zoom, estimator = max(1, math.sqrt(TEACHER_AREA / math.prod(student_size))), timm_estimator(teaching.teacher)
    estimator["backbone"]["tokens"], estimator["head"]["out_channels"] = teaching.tokens, keypoints
    estimator["head"]["decoder"]["sigma"] *= zoom
    return dict(estimator=estimator, input_size=tuple(32 * round(zoom * side / 32) for side in student_size))


def scout_config(main: Config, teaching: Teaching) -> Spec:
    config = Config(plain_values(main))
    config.train_cfg.stop_after = teaching.scout_steps
    return plain_values(config)


def teacher_config(main: Config, teaching: Teaching, first: Path | None = None, labels: Path | None = None) -> Spec:
    """The first teacher's or, given its weights and its pseudo-labels, the second's."""
    config = Config(plain_values(main))
    own = teacher_model(teaching, main.model.input_size, main.model.estimator.head.out_channels)
    config.model = dict(own, type="Supervised", precision=main.model.get("precision", "auto"))
    config.load_from, config.optim_wrapper.optimizer.lr = str(first) if first else teaching.earlier, TEACHER_LR
    if config.load_from:
        config.model.estimator = without_pretrained(config.model.estimator)
    config.train_dataloader.dataset.close_ups = teaching.close_ups
    config.val_cfg = config.val_dataloader = config.val_evaluator = None  # it would take as long as the training
    if labels:
        _learn_from(config, labels, SECOND_HARDER, TEACHER_BATCH, teaching.labeled_share)
    set_length(config, teaching.second_steps if labels else teaching.first_steps)
    return plain_values(config)


def student_config(main: Config, teaching: Teaching, scout: Path | None, labels: Path) -> Spec:
    config = Config(plain_values(main))
    validations = main.train_cfg.max_iters // main.train_cfg.val_interval
    _learn_from(config, labels, [], STUDENT_BATCH, teaching.labeled_share)
    draws = teaching.student_steps * STUDENT_BATCH * config.train_dataloader.sampler.unlabeled_share
    if draws > LEARNT_BY_HEART * np.load(labels)[..., 2].any(1).sum():
        config.model.harder = list(HARDER)
    if scout:
        config.model.init_from = dict(student=str(scout))
    set_length(config, teaching.student_steps, validations)
    return plain_values(config)


def control_config(main: Config, teaching: Teaching | None) -> Spec:
    """The same network and steps, on the labels alone."""
    config = Config(plain_values(main))
    if config.train_dataloader.dataset.pop("pseudo_labels", None) and teaching:
        _set_batch(config, 8, 8)  # as in the recipes, of which a control takes the labelled half
        set_length(config, main.train_cfg.max_iters + teaching.scout_steps)
    config.model = dict({key: main.model[key] for key in _SHARED if key in main.model}, type="Supervised")
    return plain_values(config)


def set_length(config: Config, steps: int, validations: int = 10) -> None:
    config.train_cfg.update(max_iters=steps, val_interval=max(1, steps // max(1, validations)))
    config.default_hooks.checkpoint.update(interval=max(100, steps // 10), max_keep_ckpts=1)
    config.default_hooks.logger.interval = config.log_processor.window_size = max(1, min(50, steps // 20))


def _learn_from(config: Config, labels: Path, harder: list[Spec], batch: int, labeled_share: float) -> None:
    config.model = dict(
        {key: config.model[key] for key in _SHARED if key in config.model}, type="Taught", harder=harder
    )
    config.train_dataloader.dataset.pseudo_labels = str(labels)
    labeled = min(max(round(labeled_share * batch), FEWEST_IN_BATCH), batch - FEWEST_IN_BATCH)
    _set_batch(config, labeled, batch - labeled)


def _set_batch(config: Config, labeled: int, unlabeled: int) -> None:
    config.train_dataloader.batch_size = labeled + unlabeled
    config.train_dataloader.sampler.unlabeled_share = unlabeled / (labeled + unlabeled)
