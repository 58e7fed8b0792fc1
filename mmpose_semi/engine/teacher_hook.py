from typing import Any

from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from mmpose.registry import HOOKS
from torch import nn

from ..compat.private import steps_per_update
from ..models import Method
from ..models.estimator import blend_into


def unwrapped(runner: Runner) -> Any:
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


@HOOKS.register_module()
class DualTeacherHook(Hook):
    """Keeps EMA teachers, BatchNorm statistics included, and has the method relabel and renew its snapshots.

    ``SemiTrainLoop`` adds one if the config has none.

    Args:
        max_decay: The decay's ceiling.
        pairs: For a model that is not a ``Method``: the student of each teacher, both as names of submodules.
    """

    def __init__(self, max_decay: float = 0.999, pairs: dict[str, str] | None = None) -> None:
        self.max_decay, self.pairs = max_decay, pairs

    def decay(self, update: int) -> float:
        """After the optimiser's update of this number, from 0. It averages about the last ninth of the run so far."""
        return min(self.max_decay, (1 + update) / (10 + update))

    def before_train(self, runner: Runner) -> None:
        if runner.iter == 0 and self.pairs:  # a method starts its own
            for teacher, student in self._modules(runner):
                blend_into(teacher, student, 1)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if isinstance(model := unwrapped(runner), Method):
            model.refresh(runner.iter, runner.train_loop.read_unlabeled)

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if runner.optim_wrapper.should_update():
            share = 1 - self.decay(runner.iter // steps_per_update(runner))
            for teacher, student in self._modules(runner):
                blend_into(teacher, student, share)

    def _modules(self, runner: Runner) -> list[tuple[nn.Module, nn.Module]]:
        model = unwrapped(runner)
        owner, pairs = (model.nets, model.teachers) if self.pairs is None else (model, self.pairs)
        return [(owner.get_submodule(teacher), owner.get_submodule(student)) for teacher, student in pairs.items()]
