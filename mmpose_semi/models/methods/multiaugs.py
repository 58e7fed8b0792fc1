from collections.abc import Iterator, Sequence
from typing import Any

from mmpose.registry import MODELS

from ...datasets.pipelines import Spec
from ...errors import UserError
from ...structures import View
from ..hard_view import HardViews, Occlusion
from .dual import Dual, Lesson

NAMED_PATHS: dict[str, list[Spec]] = {
    "JC": [dict(type="JointCutout")],
    "JO": [dict(type="SSCO")],
    "JOCO": [dict(type="SSCO"), dict(type="Cutout")],
    "JCCM": [dict(type="JointCutout"), dict(type="CutMix", count=5)],
}


@MODELS.register_module()
class MultiAugs(Dual):
    """Several hard paths for each teacher pass, their losses summed (Zhou et al.).

    Args:
        paths: Each a list of occluders, or a name in ``NAMED_PATHS``.
        single: One network teaches itself, as in Cons.
    """

    replayable = True

    def __init__(
        self,
        estimator: Spec,
        paths: Sequence[str | Occlusion] = ("JOCO", "JCCM"),
        single: bool = False,
        hard_warp: Spec | None = None,
        **rest: Any,
    ) -> None:
        if "occlusion" in rest:
            raise UserError("MultiAugs takes its occluders from model.paths, not from model.occlusion")
        if single:
            self.students = ("a",)
        super().__init__(estimator, **{"labeled_weight": 1 / len(self.students), **rest})
        self.hard_views = HardViews([NAMED_PATHS[path] if isinstance(path, str) else path for path in paths], hard_warp)

    def lessons(self, easy: View) -> Iterator[Lesson]:
        if len(self.students) == 1:
            own = self.believe("a", easy)
            yield "a", own, None if self.min_confidence is None else own.pose(refine=False).weight > self.min_confidence
        else:
            yield from super().lessons(easy)
