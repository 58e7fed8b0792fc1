"""A method's named networks: building, starting weights, and mmpose's prediction interface."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, ClassVar

import torch
from mmengine.model import BaseModel, ModuleDict
from mmengine.runner import CheckpointLoader, load_state_dict
from mmpose.models import TopdownPoseEstimator
from torch import Tensor

from ..codecs import Belief, build_codec, build_estimator
from ..compat.convolutions import is_safe_in_bfloat16, unstride_narrow_convolutions
from ..compat.private import BatchNorm
from ..datasets.pipelines import Spec
from ..datasets.skeleton_checks import has_flip_pairs
from ..errors import UserError
from ..structures import View
from .estimator import blend_into, decode_with_mmpose, resized, resolve_precision, run_estimator, run_for_decoder
from .weights import PRETRAINED_SHARE, loading_into

TWIN_NOISE = 0.02
"""Of each weight tensor's deviation: parts identical students without undoing what they know."""


class Networks(BaseModel):
    """Copies of one stock estimator, of which the ``headline`` predicts.

    Args:
        estimator: An unmodified ``TopdownPoseEstimator`` config.
        input_size: Overrides the estimator's, as (width, height).
        init_from: A plain mmpose checkpoint for each student that is not to start from ``load_from``.
        precision: Of the training passes: ``'auto'``, ``'bfloat16'`` or ``'float32'``.
        estimators: Another config for the students that are named in it.

    Attributes:
        students: The networks that the optimiser trains.
        teachers: Each EMA teacher's student. Teachers stay in eval mode.
        snapshots: Each frozen copy's student. Snapshots are not scored.
    """

    students: tuple[str, ...] = ("student",)
    teachers: dict[str, str] = {}
    snapshots: ClassVar[dict[str, str]] = {}
    headline: str = "student"

    def __init__(
        self,
        estimator: Spec,
        input_size: tuple[int, int] | None = None,
        init_from: dict[str, str] | None = None,
        precision: str = "auto",
        estimators: dict[str, Spec] | None = None,
    ) -> None:
        super().__init__()
        self.precision, self.init_from = precision, dict(init_from or {})
        if unknown := {*self.init_from, *(estimators or {})} - set(self.students):
            raise UserError(f"{type(self).__name__} has the students {self.students}, and none named {unknown}")
        self.configs = {name: resized((estimators or {}).get(name, estimator), input_size) for name in self.students}
        self.nets = ModuleDict({name: build_estimator(config) for name, config in self.configs.items()})
        self.codec, *_ = [build_codec(net) for net in self.nets.values()]  # each refuses a head that cannot be trained
        decoder, *others = (config["head"]["decoder"] for config in self.configs.values())
        if any(other != decoder for other in others):
            raise UserError("the networks teach each other, so all of model.estimators need the same head.decoder")
        unstride_narrow_convolutions(self.nets)
        for name, student in {**self.teachers, **self.snapshots}.items():
            self.nets[name] = copy.deepcopy(self.nets[student]).requires_grad_(False)
            self.configs[name] = self.configs[student]
        self.nets.to(memory_format=torch.channels_last)
        self._safe_in_bfloat16 = is_safe_in_bfloat16(self.nets, self.codec.input_size)
        self.train()

    @property
    def scored(self) -> list[str]:
        """The networks worth validating, the headline last."""
        return sorted([*self.students, *self.teachers], key=lambda name: name == self.headline)

    def dtype_on(self, device: torch.device) -> torch.dtype:
        if device.type == "cpu" and not self._safe_in_bfloat16:
            return torch.float32
        return resolve_precision(self.precision, device)

    def believe(self, name: str, view: View) -> Belief:
        return Belief(run_estimator(self.nets[name], view.images, self.dtype_on(view.images.device)), view, self.codec)

    @torch.no_grad()
    def target(self, name: str, view: View) -> Belief:
        """A belief to imitate as it stands, normalised by its batch as the student's is.

        An EMA teacher's running statistics are left alone. They lag its weights, and at a high learning rate the
        maps they give can explode and drag the student along.
        """
        with self.without_running_statistics(name) if name in self.teachers else nullcontext():
            return self.believe(name, view)

    @contextmanager
    def without_running_statistics(self, name: str) -> Iterator[None]:
        """Meanwhile the network's BatchNorm layers neither read nor change them, unless its student's are frozen."""
        pairs = zip(self.nets[name].modules(), self.nets[self.teachers.get(name, name)].modules(), strict=True)
        layers = [own for own, student in pairs if isinstance(own, BatchNorm) and student.training]
        modes = [(layer.training, layer.track_running_stats) for layer in layers]
        for layer in layers:
            layer.training, layer.track_running_stats = True, False
        try:
            yield
        finally:
            for layer, mode in zip(layers, modes, strict=True):
                layer.training, layer.track_running_stats = mode

    def train(self, mode: bool = True) -> "Networks":
        super().train(mode)
        for name in self.teachers:
            self.nets[name].eval()
        return self

    def init_weights(self) -> None:
        for name in self.students:
            backbone, source = self.nets[name].backbone, _pretrained_weights(self.configs[name]["backbone"])
            with loading_into(backbone, source, "the backbone", PRETRAINED_SHARE) if source else nullcontext():
                self.nets[name].init_weights()
            if name in self.init_from:
                checkpoint = CheckpointLoader.load_checkpoint(self.init_from[name], "cpu")
                weights = checkpoint.get("state_dict", checkpoint)
                _check_fits(self.nets[name], weights, f"model.init_from.{name}", name)
                load_state_dict(self.nets[name], weights)

    @torch.no_grad()
    def start_copies(self) -> None:
        """Before the first step: part identical students, and start teachers and snapshots from their students."""
        if len(self.students) > 1:
            first, second = (list(self.nets[name].parameters()) for name in self.students[:2])
            if len(first) == len(second) and all(map(torch.equal, first, second)):
                generator = torch.Generator().manual_seed(0)  # the same on every rank
                for weight in (parameter for parameter in second if parameter.ndim > 1):
                    weight += TWIN_NOISE * weight.std() * torch.randn(weight.shape, generator=generator).to(weight)
        for name, student in {**self.teachers, **self.snapshots}.items():
            blend_into(self.nets[name], self.nets[student], 1)

    def val_step(self, data: Spec, name: str | None = None) -> list[Any]:
        """One network's predictions, in the precision of training."""
        net, samples = self._predicting(data, name or self.headline), data["data_samples"]
        images = torch.stack(data["inputs"]).to(next(net.parameters()).device).flip(1).float()
        outputs = run_for_decoder(net, images, self.dtype_on(images.device), samples[0].get("flip_indices"))
        return net.add_pred_to_datasample(decode_with_mmpose(net, outputs), None, samples)

    def test_step(self, data: Spec) -> list[Any]:
        """mmpose's own predictions, in float32, as the exported model gives them."""
        return self._predicting(data, self.headline).test_step(data)

    def _predicting(self, data: Spec, name: str) -> TopdownPoseEstimator:
        net = self.nets[name]
        if not has_flip_pairs({"flip_indices": data["data_samples"][0].get("flip_indices", ())}):
            net.test_cfg = {**net.test_cfg, "flip_test": False}  # it was not trained on mirrored images
        return net

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *rest: Any, **options: Any) -> None:
        """Hands a plain mmpose checkpoint to every network."""
        saved = {key.removeprefix(prefix).split(".")[1] for key in state_dict if key.startswith(prefix + "nets.")}
        if saved and saved != set(self.nets):
            raise UserError(
                f"the checkpoint holds the networks {sorted(saved)}, but {type(self).__name__} has "
                f"{sorted(self.nets)}: load what 'mmpose-semi export' makes of it instead"
            )
        if not saved:
            plain = {
                key.removeprefix(prefix): state_dict.pop(key) for key in list(state_dict) if key.startswith(prefix)
            }
            for name, net in self.nets.items():
                student = {**self.teachers, **self.snapshots}.get(name, name)
                weights = self.nets[student].state_dict() if student in self.init_from else plain
                _check_fits(net, weights, "load_from", student)
                state_dict.update({f"{prefix}nets.{name}.{key}": value for key, value in weights.items()})
        super()._load_from_state_dict(state_dict, prefix, *rest, **options)


def _pretrained_weights(backbone: Spec) -> str | None:
    settings = backbone.get("init_cfg") or []
    listed = [settings] if isinstance(settings, dict) else settings
    return next((one["checkpoint"] for one in listed if one.get("checkpoint")), None)


def _check_fits(net: TopdownPoseEstimator, weights: dict[str, Tensor], setting: str, name: str) -> None:
    """mmengine only warns when nothing loads. The head may differ, as it does for a new skeleton."""
    own = dict(net.backbone.named_parameters(prefix="backbone"))
    if missing := [key for key in own if key not in weights or weights[key].shape != own[key].shape]:
        raise UserError(
            f"the checkpoint of {setting} does not fit the backbone of network '{name}': it has "
            f"{len(own) - len(missing)} of its {len(own)} tensors, and not {missing[0]}. "
            f"Give that network a checkpoint of its own in model.init_from.{name}"
        )
