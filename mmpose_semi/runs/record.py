"""``run.json``: what a run was given, and what was derived from it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..data import Region
from ..errors import UserError
from ..formats.files import expecting, read_json, write_text
from ..inference.detector import DetectorFiles
from .teaching import Teaching

FORMAT = 3


@dataclass(frozen=True)
class RunRecord:
    """Read from every format, and written in the newest.

    Attributes:
        identity: What must be the same to resume, by option. See ``identity.py``.
        summary: What was read and derived, as shown to the user.
        scorer: DeepLabCut's name for whoever labelled.
        teaching: The stages that the run has if it takes a teacher.
        taught: Whether it does, once that is decided.
        best: The name of the stage whose model ``--accurate`` takes.
        schema: With ``regions``, as in the labels.
        bits: The data's depth, if over 8.
        tunings: The ``Tuning`` of each model that was assessed.
    """

    identity: dict[str, Any]
    summary: dict[str, str]
    whole_frames: bool
    detector: DetectorFiles | None
    label_format: str
    scorer: str | None
    teaching: Teaching | None = None
    taught: bool | None = None
    best: str = "export"
    schema: dict[str, Any] = field(default_factory=dict)
    regions: Sequence[Region] = ()
    bits: int = 0
    tunings: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "RunRecord":
        with expecting("as the record of a run", path):
            fields = read_json(path)
            version = fields.pop("format")
            if version > FORMAT:
                raise UserError(f"{path}: written by a newer mmpose_semi. Upgrade it.")
            if version == 1:
                fields = _from_format_1(fields)
            if fields.pop("teacher_is_best", False):  # format 2
                fields["best"] = "teacher"
            fields["regions"] = list(map(Region.restored, fields.get("regions", ())))
            detector, teaching = fields.pop("detector"), fields.pop("teaching", None)
            return cls(
                **fields, detector=detector and DetectorFiles(*detector), teaching=teaching and Teaching(**teaching)
            )

    def write(self, path: Path) -> None:
        write_text(path, json.dumps({"format": FORMAT, **asdict(self)}, indent=2))


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It knew the files of a run by their names, not by their content."""
    identity = fields.pop("request")
    identity["labels: keypoints"] = identity.pop("labels")
    identity["labels: keypoint names"] = fields["summary"]["Keypoints"]
    identity["unlabeled: file names"] = identity.pop("unlabeled")
    identity["val: file names"] = identity.pop("val")
    identity["detector: file names"] = [Path(path).name for path in (fields["detector"] or ())[:2]]
    identity["start_from: weights"] = identity["cfg_options"] = identity["minutes"] = identity["backbone"] = None
    identity["flip_pairs"] = []
    return dict(fields, identity=identity)
