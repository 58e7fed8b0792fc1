from ..models import Method
from .notices import warn

COLLAPSED_PEAK = 0.05
PATIENCE_SHARE, PATIENCE_STEPS = 0.25, 500
"""How long a young teacher may be of no use: the longer of this share of the run and this many steps."""


class Watchdog:
    """Says so, once, when the unlabelled images have taught nothing for long, or up to the end of the run."""

    def __init__(self, method: Method, max_iters: int) -> None:
        self._patience = max(PATIENCE_SHARE * max_iters, PATIENCE_STEPS)
        self._cures = {
            "no pseudo-label was accepted": f"loosen {method.acceptance_setting}, or train for longer",
            f"the heatmaps of unlabelled images had collapsed or not yet formed (mean peak under {COLLAPSED_PEAK})": (
                "lower model.unlabeled_weight or give it a ramp, or train for longer"
            ),
        }
        self._spells: dict[str, range] = {}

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

    def warn(self, longer_than: float = 0) -> None:
        for fault, spell in self._spells.items():
            if len(spell) > longer_than and (cure := self._cures[fault]):
                fact = f"in steps {spell[0]} to {spell[-1]} {fault}, so the unlabelled images taught little or nothing"
                warn(fact, cure, "raise --steps, or label more images")
                self._cures[fault] = ""
