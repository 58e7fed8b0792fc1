from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmpose.registry import METRICS
from scipy.optimize import linear_sum_assignment


@METRICS.register_module()
class PoseErrorMetric(BaseMetric):
    """The mean distance in image pixels (the MDSs paper's "MSE") and PCK, over all labelled keypoints.

    Within an image, predictions and truths are paired by least total distance.

    Args:
        reference: The two keypoints whose true distance is PCK's unit; an instance that lacks one has no PCK.
            Without a pair, the unit is the longer side of the box around the labelled keypoints.
        threshold: A hit lies strictly closer than this many units.
        scale: Stretches x and y before measuring.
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
        self.reference, self.threshold, self.scale = reference, threshold, np.array(scale)

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            truth = sample["gt_instances"]
            predicted = sample["pred_instances"]["keypoints"][0]
            self.results.append((sample["img_id"], predicted, truth["keypoints"][0], truth["keypoints_visible"][0] > 0))

    def compute_metrics(self, results: list[Any]) -> dict[str, float]:
        by_image = defaultdict(list)
        for image, *instance in results:
            by_image[image].append(instance)
        errors: list[float] = []
        hits: list[bool] = []
        for instances in by_image.values():
            predicted, truth, seen = map(np.stack, zip(*instances, strict=True))
            distance = np.linalg.norm((truth[:, None] - predicted[None]) * self.scale, axis=-1) * seen[:, None]
            for row, column in zip(*linear_sum_assignment(distance.sum(-1)), strict=True):
                errors.extend(found := distance[row, column, seen[row]])
                if unit := self._unit(truth[row] * self.scale, seen[row]):
                    hits.extend(found / unit < self.threshold)
        return {name: float(np.mean(values)) for name, values in (("error", errors), ("PCK", hits)) if values}

    def _unit(self, truth: np.ndarray, seen: np.ndarray) -> float:
        if self.reference is None:
            return float(np.ptp(truth[seen], axis=0).max()) if seen.any() else 0.0
        first, second = self.reference
        return float(np.linalg.norm(truth[first] - truth[second]) * (seen[first] & seen[second]))
