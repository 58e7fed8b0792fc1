"""The network of an exported model, from crops to what its decoder takes."""

import importlib.util
from pathlib import Path
from typing import Any

import torch
from mmcv.cnn import ConvModule, fuse_conv_bn
from mmengine.model import revert_sync_batchnorm
from mmpose.models.backbones import HRNet, ResNet
from torch import Tensor, nn

from ..codecs import build_estimator
from ..codecs.base import Outputs
from ..console import quietly
from ..datasets.pipelines import Spec
from ..errors import UserError
from ..models.config_files import plain_values, without_pretrained
from ..models.estimator import is_simcc, run_for_decoder
from ..models.weights import loading_into


class TorchRuntime(nn.Module):
    """Takes RGB crops ``(B, 3, H, W)`` from 0 to 255, and runs the flip test if the config has one.

    Args:
        source: Names the weights in a message.
    """

    def __init__(self, estimator: Spec, weights: dict[str, Tensor], flip_indices: list[int], source: object) -> None:
        super().__init__()
        with quietly():
            self.estimator: Any = revert_sync_batchnorm(build_estimator(without_pretrained(plain_values(estimator))))
        own = self.estimator.state_dict()
        fitting = {name: value for name, value in weights.items() if name in own and own[name].shape == value.shape}
        with loading_into(self.estimator, source, "the network of its config"):
            self.estimator.load_state_dict(fitting, strict=False)
        self.flip_indices, self.dtype = flip_indices, torch.float32
        self.eval().requires_grad_(False)

    def forward(self, images: Tensor) -> Outputs:
        return run_for_decoder(self.estimator, images, self.dtype, self.flip_indices)

    def settle(self, device: torch.device, dtype: torch.dtype) -> None:
        """Does once what every pass would repeat: normalising after a convolution, and casting its weights."""
        for part in list(self.estimator.modules()):
            # mmcv pairs layers by their order, which is right for these.
            if type(part) in (ResNet, HRNet) or (
                type(part) is ConvModule and part.order[:2] == ("conv", "norm") and type(part.conv) is nn.Conv2d
            ):
                fuse_conv_bn(part)
        self.to(device, memory_format=torch.channels_last).requires_grad_(False)  # type: ignore[call-overload]
        self.dtype = dtype
        for part in self.estimator.modules():
            if isinstance(part, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
                part.to(dtype)

    def write_onnx(self, path: Path) -> None:
        if not all(map(importlib.util.find_spec, ("onnx", "onnxscript"))):
            raise UserError("ONNX export needs the 'onnx' extra: pip install onnx onnxscript onnxruntime")
        width, height = self.estimator.head.decoder.input_size
        with quietly():
            torch.onnx.export(
                self,
                (torch.zeros(2, 3, height, width),),
                path,
                input_names=["images"],
                output_names=["simcc_x", "simcc_y"] if is_simcc(self.estimator) else ["heatmaps"],
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                dynamo=True,
                external_data=False,
            )
