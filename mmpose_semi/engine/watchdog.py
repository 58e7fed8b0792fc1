from collections import deque

from ..models import Method
from .notices import warn

COLLAPSED_PEAK = 0.05
PATIENCE_SHARE, PATIENCE_STEPS = 0.25, 500
"""How long a young teacher may be of no use: the longer of this share of the run and this many steps."""
FADING, WORSENING = 0.7, 1.15
"""A teacher is getting worse at this share of its best peaks, or this many times its least error."""


class Watchdog:
    """Says so, once, when the unlabelled images have taught nothing for long or up to the end, or seem to do harm."""

    def __init__(self, method: Method, max_iters: int) -> None:
        self._patience = max(PATIENCE_SHARE * max_iters, PATIENCE_STEPS)
        self._cures = {
            "no pseudo-label was accepted": f"loosen {method.acceptance_setting}, or train for longer",
            f"the heatmaps of unlabelled images had collapsed or not yet formed (mean peak under {COLLAPSED_PEAK})": (
                "lower model.unlabeled_weight or give it a ramp, or train for longer"
            ),
        }
        self._spells: dict[str, range] = {}
        self._uses_unlabeled, self._said_worse = method.uses_unlabeled, False
        self._best_peak, self._peaks, self._errors = 0.0, deque[float](maxlen=5), list[float]()

    def watch(self, steps: range, means: dict[str, float]) -> None:
        """``means`` are the log's figures over these steps, which count from 1."""
        if "accepted" not in means:
            return
        found = means["accepted"] == 0, means.get("confidence", 1) < COLLAPSED_PEAK
        for fault, holds in zip(self._cures, found, strict=True):
            spell = self._spells.pop(fault, steps)
            if holds:
                self._spells[fault] = range(spell.start, steps.stop)
        self.warn(longer_than=self._patience)
        self._peaks.append(means.get("confidence", 0))
        if len(self._peaks) == self._peaks.maxlen:
            self._best_peak = max(self._best_peak, peak := sum(self._peaks) / len(self._peaks))
            if self._best_peak > 4 * COLLAPSED_PEAK and peak < FADING * self._best_peak:
                self._say_worse(
                    f"its mean peak has fallen from {self._best_peak:.2f} to {peak:.2f} by step {steps[-1]}"
                )

    def watch_scores(self, step: int, scores: dict[str, float]) -> None:
        """One bad validation may be chance, so it takes three running."""
        if "pose/error" in scores or "coco/AP" in scores:
            self._errors.append(scores["pose/error"] if "pose/error" in scores else 1 - scores["coco/AP"])
            if (
                self._uses_unlabeled
                and len(self._errors) > 3
                and min(self._errors[-3:]) > WORSENING * min(self._errors)
            ):
                self._say_worse(f"its validation score has been well below its best since before step {step}")

    def _say_worse(self, sign: str) -> None:
        if not self._said_worse:
            warn(f"the teacher is getting worse: {sign}", "lower model.unlabeled_weight", "check with --compare")
        self._said_worse = True

    def warn(self, longer_than: float = 0) -> None:
        for fault, spell in self._spells.items():
            if len(spell) > longer_than and (cure := self._cures[fault]):
                fact = f"in steps {spell[0]} to {spell[-1]} {fault}, so the unlabelled images taught little or nothing"
                warn(fact, cure, "raise --steps, or label more images")
                self._cures[fault] = ""
