"""The files of an exported model, and what it says about itself beyond mmpose's config."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..data import Region
from ..datasets.pipelines import Spec, TrainingPipeline, type_name
from ..errors import UserError
from ..formats.boxes import read_boxes
from ..formats.files import PathLike
from ..formats.sources import Sources
from .detector import DetectorFiles
from .own_locator import LearntLocator
from .tuning import Tuning

FORMAT = 2
"""Exports of format 1 have no description."""

Framing = Literal["frames", "boxes", "located", "crops"]
"""What a model was trained on. ``located`` subjects are found by its own locator.

``crops`` are a config's whole images, which may have been cut around their subjects.
"""
Role = Literal["labeled", "val", "unlabeled"]
ROLES: tuple[Role, ...] = ("labeled", "val", "unlabeled")
History = dict[Role, set[str]]
"""The pixel digests of the images that a model, and every model that it went on from, had in each role."""


@dataclass(frozen=True)
class ExportedModel:
    config: Path
    checkpoint: Path
    onnx: Path

    @classmethod
    def inside(cls, folder: PathLike) -> "ExportedModel":
        return cls(Path(folder, "config.py"), Path(folder, "model.pth"), Path(folder, "model.onnx"))

    @property
    def folder(self) -> Path:
        return self.config.parent

    def __str__(self) -> str:
        return "\n".join(str(path) for path in (self.config, self.checkpoint, self.onnx) if path.exists())


@dataclass(frozen=True)
class Description:
    """``scorer`` is DeepLabCut's name for whoever labelled. Without a ``history``, it is not known.

    ``regions`` are the parts of videos that its labelled frames were cut from, and ``bits`` its data's depth if over 8.
    With ``close_ups`` it has also learnt crops that are cut closely around their keypoints.
    """

    framing: Framing
    detector: DetectorFiles | None = None
    scorer: str | None = None
    history: History | None = None
    regions: Sequence[Region] = ()
    bits: int = 0
    locator: LearntLocator | None = None
    tuning: Tuning = Tuning()
    close_ups: bool = False

    def stored(self) -> dict[str, Any]:
        """In plain values, for ``meta["description"]`` of the weights."""
        history = {role: " ".join(sorted(digests)) for role, digests in (self.history or {}).items()}
        detector = self.detector and list(self.detector)
        plain = dict(
            framing=self.framing, scorer=self.scorer, bits=self.bits, regions=json.loads(json.dumps(self.regions))
        )
        learnt = dict(locator=self.locator and self.locator.stored(), tuning=self.tuning._asdict())
        return dict(plain, **learnt, format=FORMAT, detector=detector, history=history, close_ups=self.close_ups)

    @classmethod
    def restored(cls, stored: dict[str, Any], folder: Path) -> "Description":
        if stored["format"] > FORMAT:
            raise UserError(f"{folder}: was exported by a newer mmpose_semi. Upgrade it.")
        detector = stored["detector"] and DetectorFiles(*stored["detector"]).inside(folder)
        history = {role: set(digests.split()) for role, digests in stored["history"].items()} or None
        return cls(
            stored["framing"],
            detector,
            stored["scorer"],
            history,
            list(map(Region.restored, stored["regions"])),
            stored["bits"],
            LearntLocator.restored(stored["locator"]) if stored.get("locator") else None,
            Tuning(**stored.get("tuning", {})),
            stored.get("close_ups", False),
        )


def framing_of(dataset: Spec) -> Framing:
    """Of a model without a run's record, from its test set: by the boxes, or by their padding if the data is gone."""
    root, name = Path(dataset.get("data_root") or ""), dataset.get("ann_file") or ""
    try:
        whole = Sources(read_boxes(root / name)).only_whole_frames
    except UserError:
        framing_steps = (step for step in dataset["pipeline"] if type_name(step) == "GetBBoxCenterScale")
        whole = TrainingPipeline.read(framing_steps).padding == 1
    from_work_folder = name in ("labeled.json", "val.json") and root.name == "data"
    return "boxes" if not whole else "frames" if from_work_folder else "crops"
