"""From a user's own labels and videos to a model and a report."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from ..compat.devices import resolve_device
from ..console import say
from ..evaluation import Comparison
from ..inference.description import ExportedModel
from ..options import takes
from ..runs.assessment import assess
from ..runs.exporting import refresh_descriptions
from ..runs.options import TrainOptions
from ..runs.report import write_report
from ..runs.resuming import begin_or_go_on
from ..runs.sequence import stages_of
from ..runs.team import by_first, is_first, joined
from ..runs.work_folder import WorkFolder


@dataclass(frozen=True)
class TrainResult:
    """``error`` is the mean distance in pixels on the validation images, if there are any.

    ``accurate_error`` is that of the run's best model, whatever its size.
    """

    config: Path
    model: ExportedModel
    report: Path
    error: float | None
    comparison: Comparison | None
    suspect_labels: int
    accurate_error: float | None

    def __str__(self) -> str:
        lines = [] if self.error is None else [str(self.comparison or f"Validation error: {self.error:.2f} px")]
        if self.accurate_error not in (self.error, None):
            lines.append(f"With --accurate:  {self.accurate_error:.2f} px")
        if self.suspect_labels:
            lines.append(f"Labelled subjects that look wrong: {self.suspect_labels}. The report shows them.")
        return "\n".join([*lines, f"Model:  {self.model.checkpoint}", f"Report: {self.report}"])


@takes(TrainOptions)
def train(options: TrainOptions) -> TrainResult:
    """Train in a new work folder. The arguments are the options of ``mmpose-semi train``."""
    folder, device = WorkFolder(options.work_dir), resolve_device(options.device)
    with joined(device), folder.claimed() if is_first() else nullcontext():
        try:
            by_first(lambda: begin_or_go_on(folder, options))
            for title, fact in folder.record().summary.items():
                say(f"{title:<12}{fact}")
            for stage in stages_of(folder, options):
                stage.run(device)
            return by_first(lambda: _finish(folder, options.device))
        except (KeyboardInterrupt, SystemExit):
            if saved := [max(steps) for stage in folder.stages if (steps := stage.checkpoints())]:
                say(f"Stopped, with step {saved[-1]} saved. To go on, repeat the command with --resume.")
            else:
                say("Stopped before anything was saved. Repeat the command to begin again.")
            raise


def _finish(folder: WorkFolder, device: str) -> TrainResult:
    assessment = assess(folder, device)
    tunings = {name: model.tuning for name, model in assessment.models.items()}
    replace(folder.record(), best=assessment.best, tunings=tunings).write(folder.record_file)
    if folder.best is not folder.first_teacher:  # `export --accurate` would need them
        folder.first_teacher.delete_checkpoints()
    refresh_descriptions(folder)
    write_report(folder, assessment)
    suspects = len(assessment.suspects)
    return TrainResult(
        folder.config,
        folder.model,
        folder.report,
        assessment.error,
        assessment.comparison,
        suspects,
        assessment.accurate_error,
    )
