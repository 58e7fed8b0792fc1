"""mmengine only warns when a checkpoint does not fit, and goes on with random weights. Here that is an error."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ..compat.private import before_loading
from ..errors import UserError
from ..formats.files import PathLike, require_file

PRETRAINED_SHARE = 2 / 3
"""Of a backbone's tensors. A variant may add a few layers to the network that it starts from."""


def read_checkpoint(path: PathLike) -> dict[str, Any]:
    path = require_file(path)
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises many kinds for a damaged file
        raise UserError(f"{path}: not a checkpoint that is safe to load, or cut off. Take another.") from error
    if not isinstance(saved, dict):
        raise UserError(f"{path}: holds no named weights. Take another checkpoint.")
    return saved


def read_weights(path: PathLike) -> dict[str, Tensor]:
    saved = read_checkpoint(path)
    return {name.removeprefix("module."): value for name, value in saved.get("state_dict", saved).items()}


@contextmanager
def loading_into(network: nn.Module, source: object, owner: str, share: float = 1) -> Iterator[None]:
    """Refuses unless the block loads at least this share of the network's tensors, under whatever names."""
    loaded: set[int] = set()

    def note(module: nn.Module, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
        for name, own in module.named_parameters(recurse=False):
            if getattr(weights.get(prefix + name), "shape", None) == own.shape:
                loaded.add(id(own))

    with ExitStack() as hooks:
        for module in network.modules():
            hooks.enter_context(before_loading(module, note))
        yield
    if len(loaded) < share * (total := len(list(network.parameters()))):
        raise UserError(
            f"{source}: only {len(loaded)} of the {total} tensors of {owner} are in it. Give its own weights."
        )
