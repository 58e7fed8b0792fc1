"""Trains with and without unlabelled images on generated figures. It downloads nothing."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..bundled import configs_folder
from ..drawing import contact_sheet
from ..formats.files import PathLike
from ..formats.images import write_image
from .assessment import Comparison, assess
from .figures import write_figures
from .report import draw_case
from .train import train
from .work_folder import WorkFolder

COUNTS = dict(labeled=8, unlabeled=1000, val=100)
STEPS = 2500
SHOWN = 6


@dataclass(frozen=True)
class DemoResult:
    comparison: Comparison
    picture: Path
    report: Path


def demo(out: PathLike = "work_dirs", steps: int = STEPS) -> DemoResult:
    """Run in a new folder below ``out``."""
    home = next(path for number in count(1) if not (path := Path(out, f"demo-{number}")).exists())
    write_figures(home / "figures", COUNTS)
    labeled, unlabeled, val = (home / "figures" / "annotations" / f"{split}.json" for split in COUNTS)
    result = train(
        labeled,
        home / "run",
        images=home / "figures" / "images",
        unlabeled=unlabeled,
        val=val,
        steps=steps,
        base=configs_folder() / "_base_" / "models" / "small.py",
        compare=True,
    )
    assessment = assess(WorkFolder(home / "run"))
    rows = {"labels alone": assessment.control[:SHOWN], "with unlabelled": assessment.validation[:SHOWN]}
    tiles = [draw_case(case, assessment.skeleton) for cases in rows.values() for case in cases]
    write_image(
        home / "predictions.png", contact_sheet(tiles, [name for name in rows for _ in range(SHOWN)], SHOWN, 200)
    )
    assert result.comparison
    return DemoResult(result.comparison, home / "predictions.png", result.report)
