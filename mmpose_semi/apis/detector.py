from pathlib import Path

import numpy as np
from mmengine.device import get_device
from mmengine.registry import DefaultScope, init_default_scope

from ..errors import UserError, one_line
from ..formats.boxes import Box
from ..formats.files import PathLike, require_file
from .console import quietly

MIN_SCORE = 0.3


class Detector:
    """An mmdet model's boxes for one class."""

    def __init__(self, config: PathLike, checkpoint: PathLike, category: int = 0) -> None:
        from mmcv.transforms import Compose
        from mmdet.apis import init_detector
        from mmdet.utils import get_test_pipeline_cfg

        self.settings = str(require_file(config).absolute()), str(require_file(checkpoint).absolute()), category
        try:
            with quietly():
                self._model = init_detector(*self.settings[:2], palette="random", device=get_device())
                _, *steps = get_test_pipeline_cfg(self._model.cfg.copy())
                steps = [step for step in steps if step["type"] != "LoadAnnotations"]
                self._pipeline = Compose([dict(type="LoadImageFromNDArray"), *steps])
        except Exception as error:  # a config can fail in any way
            raise UserError(
                f"{config}, {checkpoint}: not an mmdet config and its weights ({one_line(error)})."
            ) from error
        finally:
            with quietly():
                init_default_scope("mmpose")

    def __call__(self, pixels: np.ndarray, image: Path, image_id: int | str) -> list[Box]:
        from mmdet.apis import inference_detector

        with DefaultScope.overwrite_default_scope("mmdet"), quietly():
            found = inference_detector(self._model, pixels, self._pipeline).pred_instances.cpu()
        found = found[(found.labels == self.settings[2]) & (found.scores >= MIN_SCORE)]
        size = pixels.shape[1], pixels.shape[0]
        return [
            Box(image, image_id, (left, top, right - left, bottom - top), 0.0, score, size)
            for (left, top, right, bottom), score in zip(found.bboxes.tolist(), found.scores.tolist(), strict=True)
            if right > left and bottom > top
        ]
