import importlib.util
from typing import Any

import torch
from mmpose.apis import init_model
from torch import Tensor, nn

from ..codecs.base import Outputs
from ..errors import UserError
from ..formats.files import atomic_path
from ..models.network import is_simcc, run_for_decoder
from .console import quietly
from .work_folder import ExportedModel


class PlainNetwork(nn.Module):
    """An exported model from RGB crops ``(B, 3, H, W)``, 0 to 255, to what its decoder takes, flip test included."""

    def __init__(self, model: ExportedModel, device: str = "cpu", dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        with quietly():
            self.estimator: Any = init_model(str(model.config), str(model.checkpoint), device)
        self.dtype = dtype
        self.eval()

    def forward(self, images: Tensor) -> Outputs:
        return run_for_decoder(self.estimator, images, self.dtype, self.estimator.dataset_meta["flip_indices"])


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
            output_names=["simcc_x", "simcc_y"] if is_simcc(network.estimator) else ["heatmaps"],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            dynamo=True,
            external_data=False,
        )
