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

from ..formats.files import atomic_path
from ..formats.hub import hub_weights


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
    from safetensors.torch import load_file

    weights = load_file(hub_weights(filename.removeprefix("hf://")))
    return {name: value for name, value in weights.items() if not name.startswith("fc.")}


_stock_save_checkpoint = runner_module.save_checkpoint
runner_module.save_checkpoint = _save_checkpoint
if digit_version(torch.__version__) >= (2, 6):  # from which loading is safe by default
    _allow_mmengine_checkpoints()
