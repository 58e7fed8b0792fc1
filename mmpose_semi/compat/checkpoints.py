"""Checkpoints load safely, are saved whole or not at all, and can come from Hugging Face."""

import os
from collections.abc import Callable
from typing import Any

import mmengine.runner.runner as runner_module
import numpy as np
import torch
from mmengine.logging import HistoryBuffer
from mmengine.runner import CheckpointLoader
from mmengine.utils import digit_version

from ..errors import UserError
from ..formats.files import atomic_path


def _history_statistic(owner: type, name: str) -> Callable[..., Any]:
    """Stands in for the ``getattr`` in mmengine's checkpoints, which unrestricted could reach any code."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise ValueError(f"the checkpoint asks for {owner!r}.{name}, which is not safe to load")
    return getattr(HistoryBuffer, name)


def _allow_mmengine_checkpoints() -> None:
    reconstruct, scalar = np.empty(0).__reduce__()[0], np.float64(0).__reduce__()[0]
    allowed: list[Any] = [HistoryBuffer, (_history_statistic, "builtins.getattr"), np.ndarray, np.dtype]
    allowed += {type(np.dtype(code)) for code in "?bBhHiIlLqQefdU"}
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):  # files from numpy 1 and from numpy 2
        allowed += [(reconstruct, f"{module}._reconstruct"), (scalar, f"{module}.scalar")]
    torch.serialization.add_safe_globals(allowed)


def _save_checkpoint(checkpoint: dict[str, Any], filename: str, **backend: Any) -> None:
    """mmengine's own saver truncates the file first, and holds two more copies of it in memory."""
    if "://" in filename or any(backend.values()):
        _stock_save_checkpoint(checkpoint, filename, **backend)
        return
    with atomic_path(filename) as partial, partial.open("wb") as file:
        torch.save(checkpoint, file)
        file.flush()
        os.fsync(file.fileno())


@CheckpointLoader.register_scheme(prefixes="hf://", force=True)
def _load_from_hugging_face(filename: str, map_location: Any = None) -> dict[str, torch.Tensor]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors.torch import load_file

    place = filename.removeprefix("hf://"), "model.safetensors"
    cached = try_to_load_from_cache(*place)  # compute nodes often have no network
    try:
        file = cached if isinstance(cached, str) else hf_hub_download(*place)
    except Exception as error:  # the hub's errors change with its HTTP library
        raise UserError(
            f"{place[0]}: its weights are not in Hugging Face's cache, and could not be downloaded. Check the name, "
            f"or run 'hf download {' '.join(place)}' where there is a network and copy the cache."
        ) from error
    return {name: value for name, value in load_file(file).items() if not name.startswith("fc.")}


_stock_save_checkpoint = runner_module.save_checkpoint
runner_module.save_checkpoint = _save_checkpoint
if digit_version(torch.__version__) >= (2, 6):  # from which loading is safe by default
    _allow_mmengine_checkpoints()
