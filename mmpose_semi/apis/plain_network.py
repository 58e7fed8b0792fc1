import importlib.util
from typing import Any

import torch
from mmpose.apis import init_model
from mmpose.models.heads import RTMCCHead, SimCCHead
from mmpose.models.utils.tta import flip_heatmaps, flip_vectors
from torch import Tensor, nn

from ..codecs.base import Outputs
from ..errors import UserError
from ..formats.files import atomic_path
from ..models.network import run_estimator
from .console import quietly
from .work_folder import ExportedModel


class PlainNetwork(nn.Module):
    """An exported model from RGB crops ``(B, 3, H, W)``, 0 to 255, to what its decoder takes, flip test included."""

    def __init__(self, model: ExportedModel, device: str = "cpu", dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        with quietly():
            self.estimator: Any = init_model(str(model.config), str(model.checkpoint), device)
        self.dtype, self.is_simcc = dtype, isinstance(self.estimator.head, RTMCCHead | SimCCHead)
        self.eval()

    def forward(self, images: Tensor) -> Outputs:
        settings, twins = self.estimator.test_cfg, self.estimator.dataset_meta["flip_indices"]
        outputs = self._last_stage(images)
        if not settings.get("flip_test"):
            return outputs
        mirrored = self._last_stage(images.flip(-1))
        if self.is_simcc:
            mirrored = flip_vectors(*mirrored, twins)
        else:
            mirrored = (flip_heatmaps(mirrored[0], twins, shift_heatmap=settings.get("shift_heatmap", False)),)
        return tuple((a + b) / 2 for a, b in zip(outputs, mirrored, strict=True))

    def _last_stage(self, images: Tensor) -> Outputs:
        outputs = run_estimator(self.estimator, images, self.dtype)
        return outputs if self.is_simcc else outputs[-1:]


def write_onnx(model: ExportedModel) -> None:
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript"))):
        raise UserError("ONNX export needs the 'onnx' extra: pip install onnx onnxscript onnxruntime")
    network = PlainNetwork(model)
    width, height = network.estimator.head.decoder.input_size
    with atomic_path(model.onnx) as partial, quietly():
        torch.onnx.export(
            network,
            (torch.zeros(2, 3, height, width),),
            partial,
            input_names=["images"],
            output_names=["simcc_x", "simcc_y"] if network.is_simcc else ["heatmaps"],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            dynamo=True,
            external_data=False,
        )
