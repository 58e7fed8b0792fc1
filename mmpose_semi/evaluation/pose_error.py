from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmpose.registry import METRICS

from ..data import Frame, Instance, Scoring
from .matching import Matched
from .scores import Scores


@METRICS.register_module()
class PoseErrorMetric(BaseMetric):
    """The mean distance in image pixels (the MDSs paper's "MSE") and PCK, over all labelled keypoints.

    The arguments are those of :class:`Scoring`.
    """

    default_prefix = "pose"

    def __init__(
        self,
        reference: tuple[int, int] | None = None,
        threshold: float = 0.2,
        scale: tuple[float, float] = (1, 1),
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.scoring = Scoring(reference, scale, threshold)

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            labels, predicted = sample["gt_instances"], sample["pred_instances"]["keypoints"][0]
            truth = np.column_stack([labels["keypoints"][0], labels["keypoints_visible"][0]])
            self.results.append((sample["img_id"], Instance(truth), Instance(predicted)))

    def compute_metrics(self, results: list[Any]) -> dict[str, float]:
        truths, predictions = defaultdict(list), defaultdict(list)
        for image, truth, predicted in results:
            truths[image].append(truth)
            predictions[image].append(predicted)
        if not results:
            return {}
        frames = {image: Frame(Path(), instances=instances) for image, instances in truths.items()}
        scores = Scores.of([Matched(frame, predictions[image], self.scoring) for image, frame in frames.items()])
        return {name: value for name, value in (("error", scores.error), ("PCK", scores.pck)) if value is not None}
