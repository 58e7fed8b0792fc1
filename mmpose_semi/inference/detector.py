from pathlib import Path
from typing import NamedTuple

import torch
from mmengine.registry import DefaultScope, init_default_scope
from mmengine.runner import load_state_dict

from ..console import quietly
from ..data import Box, Frame, Instance
from ..errors import UserError, one_line
from ..formats.files import PathLike
from ..models.config_files import read_config
from ..models.weights import loading_into, read_weights

MIN_SCORE = 0.3


class DetectorFiles(NamedTuple):
    """An mmdet model, and the class to keep."""

    config: str
    checkpoint: str
    category: int = 0

    @classmethod
    def given(cls, paths: tuple[PathLike, PathLike] | None, category: int) -> "DetectorFiles | None":
        return cls(str(Path(paths[0]).absolute()), str(Path(paths[1]).absolute()), category) if paths else None

    def inside(self, folder: Path) -> "DetectorFiles":
        return DetectorFiles(str(folder / self.config), str(folder / self.checkpoint), self.category)


class Detector:
    """A locator that gives an mmdet model's boxes for one class."""

    def __init__(self, files: DetectorFiles, device: torch.device) -> None:
        from mmcv.transforms import Compose
        from mmdet.apis import init_detector
        from mmdet.utils import get_test_pipeline_cfg

        self._category, config, weights = files.category, read_config(files.config), read_weights(files.checkpoint)
        try:
            with quietly():
                self._model = init_detector(config, palette="random", device=str(device))
                _, *steps = get_test_pipeline_cfg(config.copy())
                steps = [step for step in steps if step["type"] != "LoadAnnotations"]
                self._pipeline = Compose([dict(type="LoadImageFromNDArray"), *steps])
        except Exception as error:  # a config can fail in any way
            raise UserError(f"{files.config}: not the config of an mmdet detector ({one_line(error)}).") from error
        finally:
            with quietly():
                init_default_scope("mmpose")
        with quietly(), loading_into(self._model, files.checkpoint, "the detector"):
            load_state_dict(self._model, weights)
        classes = max(getattr(part, "num_classes", 0) for part in self._model.modules())
        if classes and not 0 <= files.category < classes:
            raise UserError(f"{files.config}: has the classes 0 to {classes - 1}. Give one as --detector-class.")

    def __call__(self, frame: Frame) -> list[Instance]:
        from mmdet.apis import inference_detector

        with DefaultScope.overwrite_default_scope("mmdet"), quietly():
            found = inference_detector(self._model, frame.picture, self._pipeline).pred_instances.cpu()
        found = found[(found.labels == self._category) & (found.scores >= MIN_SCORE)]
        return [
            Instance(box=Box(left, top, right - left, bottom - top), box_score=score)
            for (left, top, right, bottom), score in zip(found.bboxes.tolist(), found.scores.tolist(), strict=True)
            if right > left and bottom > top
        ]
