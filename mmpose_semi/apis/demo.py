"""Trains with and without unlabelled images on generated figures. It downloads nothing."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ..bundled import configs_folder
from ..datasets.figures import write_figures
from ..drawing import close_up, contact_sheet
from ..evaluation import Comparison
from ..formats.images import read_image, write_drawn_image
from ..formats.labels import read_labels
from ..options import takes
from .load import load
from .options import DemoOptions
from .train import train

COUNTS = dict(labeled=8, unlabeled=1000, val=400)
SHOWN = 6


@dataclass(frozen=True)
class DemoResult:
    comparison: Comparison
    picture: Path
    report: Path

    def __str__(self) -> str:
        return f"{self.comparison}\nPicture: {self.picture}\nReport:  {self.report}"


@takes(DemoOptions)
def demo(options: DemoOptions) -> DemoResult:
    """Run in a new folder below ``out``."""
    home = next(path for number in count(1) if not (path := Path(options.out, f"demo-{number}")).exists())
    write_figures(home / "figures", COUNTS)
    labeled, unlabeled, val = (home / "figures" / "annotations" / f"{split}.json" for split in COUNTS)
    result = train(
        labeled,
        home / "run",
        unlabeled=unlabeled,
        val=val,
        steps=options.steps,
        base=configs_folder() / "_base_" / "models" / "small.py",
        device=options.device,
        compare=True,
    )
    tiles, captions = [], []
    for caption, folder in {"labels alone": home / "run" / "control", "with unlabelled": home / "run"}.items():
        model = load(folder, device=options.device)
        for image in read_labels(val).images[:SHOWN]:
            (found,) = model.predict(pixels := read_image(image.path))
            tiles.append(close_up(pixels, model.skeleton, found.instances[0], image.instances[0]))
            captions.append(caption)
    write_drawn_image(home / "predictions.png", contact_sheet(tiles, captions, SHOWN, 200))
    assert result.comparison
    return DemoResult(result.comparison, home / "predictions.png", result.report)
