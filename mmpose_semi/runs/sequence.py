"""Which stages a run has. Each is named only when those before it have run, as it may depend on their results."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..console import say
from ..formats.files import write_text
from ..models.config_files import config_text, read_config
from .exporting import refresh_descriptions
from .locating.rounds import locator_from_pool
from .models import open_model
from .options import TrainOptions
from .pseudo_labels import doubt, write_pseudo_labels
from .stages import Stage
from .teaching import Teaching, control_config, scout_config, student_config, teacher_config
from .team import by_first
from .work_folder import StageFolder, WorkFolder

HARD_FROM = 0.05
"""The scout's doubt from which a teacher is worth its time."""


def stages_of(folder: WorkFolder, options: TrainOptions) -> Iterator[Stage]:
    teaching = folder.record().teaching
    if teaching and not folder.has_weights:
        yield from _before_the_student(folder, teaching, options.device)
    yield Stage("Training", folder, goes_on_from=None if folder.record().taught else folder.scout)
    by_first(lambda: _after_the_student(folder, options))
    if options.compare:
        yield Stage(
            "Training on the labels alone", folder.control, lambda: control_config(read_config(folder.config), teaching)
        )


def _after_the_student(folder: WorkFolder, options: TrainOptions) -> None:
    folder.scout.delete_checkpoints()
    locator = folder.description().locator
    if locator and not locator.knows_pool and folder.file_of("unlabeled").exists():
        folder.write_locator(locator_from_pool(folder, open_model(folder.path, device=options.device), options))
    if locator:
        refresh_descriptions(folder)


def _before_the_student(folder: WorkFolder, teaching: Teaching, device: str) -> Iterator[Stage]:
    main = read_config(folder.config)
    if folder.record().taught is None:
        if teaching.scout_steps:
            yield Stage("Starting on the labels", folder.scout, lambda: scout_config(main, teaching))
        by_first(lambda: _choose(folder, teaching, device))
    if not folder.record().taught or "pseudo_labels" in main.train_dataloader.dataset:
        return

    def labels_by(stage: StageFolder, images: int) -> Path:
        if not (file := stage.path / "pseudo_labels.npy").exists():
            write_pseudo_labels(folder, open_model(stage.path, device=device), images, file)
        return file

    first = folder.first_teacher if teaching.second_steps else folder.teacher
    yield Stage("Training the teacher on the labels", first, lambda: teacher_config(main, teaching))
    if teaching.second_steps:
        labels = labels_by(first, teaching.first_labeled)
        title = "Training the teacher on the pool"
        yield Stage(title, folder.teacher, lambda: teacher_config(main, teaching, first.model.checkpoint, labels))
    scout = folder.scout.model.checkpoint if teaching.scout_steps else None
    last = labels_by(folder.teacher, teaching.labeled)
    by_first(lambda: write_text(folder.config, config_text(student_config(main, teaching, scout, last))))


def _choose(folder: WorkFolder, teaching: Teaching, device: str) -> None:
    record, taught, reason = folder.record(), True, ""
    if teaching.scout_steps:
        unsure = doubt(folder, open_model(folder.scout.path, device=device))
        taught, reason = (
            unsure >= HARD_FROM,
            f", as the small network is unsure of {unsure:.0%} of the pool's keypoints",
        )
    facts = {"Teacher": (teaching.teacher if taught else "none") + reason}
    if taught:
        teacher_steps = teaching.first_steps + teaching.second_steps
        facts["Steps"] = (
            f"{teacher_steps} of the teacher, {teaching.scout_steps + teaching.student_steps} of the small network"
        )
    replace(record, taught=taught, summary=record.summary | facts).write(folder.record_file)
    for title, fact in facts.items():
        say(f"{title:<12}{fact}")
