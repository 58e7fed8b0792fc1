from pathlib import Path
from typing import Any

import torch
from mmengine.dist import is_main_process
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner
from mmpose.registry import HOOKS

from ..compat.private import is_resuming, steps_per_update
from ..errors import UserError
from ..formats.files import PARTIAL_PREFIX, atomic_path
from ..models.config_files import plain_values
from .teacher_hook import unwrapped

FORMAT = 1


def own_meta(checkpoint: dict[str, Any]) -> dict[str, Any] | None:
    """What this package recorded in a checkpoint, or ``None`` for a plain mmpose one."""
    meta = checkpoint.get("meta", {}).get("mmpose_semi")
    if meta and meta["format"] > FORMAT:
        raise UserError(f"the checkpoint has format {meta['format']}, newer than {FORMAT}: upgrade mmpose_semi")
    return meta


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """A ``CheckpointHook`` that always leaves a good checkpoint, and resumes only on the data it began with.

    It saves between optimiser updates only, checks the weights first, and deletes an old file last.
    ``SemiTrainLoop`` puts one in the place of a stock hook.

    Args:
        accept_changed_images: Resume although image files differ in size, as after mending damaged ones.
    """

    def __init__(self, accept_changed_images: bool = False, **options: Any) -> None:
        super().__init__(**{**options, "by_epoch": False})
        self.accept_changed_images = accept_changed_images
        self.due = False

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        if is_main_process():
            for leftover in Path(self.out_dir).glob(f"{PARTIAL_PREFIX}*"):  # from a kill during a save
                leftover.unlink()

    def _save_checkpoint(self, runner: Runner) -> None:
        self.due = True

    def _save_checkpoint_with_step(self, runner: Runner, step: int, meta: dict[str, Any]) -> None:
        """mmengine saves again after a best score, to record it. Its own way deletes the last checkpoint first."""
        if step % steps_per_update(runner) == 0:
            self._save(runner, step)

    def save_now(self, runner: Runner) -> None:
        """Between two steps, unless this one is saved or its gradients are half accumulated."""
        if self.last_ckpt != self._path(runner.iter):
            self._save_checkpoint_with_step(runner, runner.iter, {})

    def after_train(self, runner: Runner) -> None:
        """A hook, such as ``EarlyStoppingHook``, may have ended the run between two checkpoints."""
        if runner.train_loop.stop_training and self.last_ckpt != self._path(runner.iter):
            self._save(runner, runner.iter)
        super().after_train(runner)

    def after_train_iter(self, runner: Runner, *arguments: Any, **options: Any) -> None:
        super().after_train_iter(runner, *arguments, **options)
        if self.due and runner.optim_wrapper.should_update():  # half-accumulated gradients are not saved
            self.due = False
            self._save(runner, runner.iter + 1)

    def _save(self, runner: Runner, step: int) -> None:
        runner.train_loop.log.flush()
        kept = [*(old for old in getattr(self, "keep_ckpt_ids", ()) if old != step), step]
        if self.max_keep_ckpts > 0:
            self.keep_ckpt_ids = kept[-self.max_keep_ckpts :]
            runner.message_hub.update_info("keep_ckpt_ids", self.keep_ckpt_ids)
        self.last_ckpt = self._path(step)
        runner.message_hub.update_info("last_ckpt", self.last_ckpt)
        runner.save_checkpoint(
            self.out_dir,
            self.filename_tmpl.format(step),
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler,
            meta=dict(epoch=0, iter=step),
            by_epoch=False,
            backend_args=self.backend_args,
        )
        if is_main_process():
            with atomic_path(Path(runner.work_dir, "last_checkpoint")) as partial:
                partial.write_text(self.last_ckpt)
            for old in kept[: -self.max_keep_ckpts] if self.max_keep_ckpts > 0 else ():
                if self.file_backend.isfile(self._path(old)):
                    self.file_backend.remove(self._path(old))

    def _path(self, step: int) -> str:
        return self.file_backend.join_path(self.out_dir, self.filename_tmpl.format(step))

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        for name, weights in checkpoint["state_dict"].items():
            if weights.is_floating_point() and not torch.isfinite(weights.sum()):
                raise FloatingPointError(f"{name} is not finite after step {runner.iter + 1}, so it is not saved")
        method, digests = unwrapped(runner), runner.train_loop.digests
        own = dict(format=FORMAT, headline=method.headline, input_size=method.codec.input_size, data=digests)
        checkpoint["meta"] = plain_values({**checkpoint["meta"], "mmpose_semi": own})
        hub = checkpoint["message_hub"]
        checkpoint["message_hub"] = plain_values({**hub, "log_scalars": {}})
        for key in {"optimizer", "param_schedulers"} & checkpoint.keys():
            checkpoint[key] = plain_values(checkpoint[key])

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        meta = own_meta(checkpoint)
        if not is_resuming(runner):
            return
        if meta is None:
            raise UserError("only a checkpoint of mmpose_semi can be resumed: start from this one with load_from")
        changed = [part for part, digest in runner.train_loop.digests.items() if meta["data"].get(part) != digest]
        only_files = all(part.endswith("image files") for part in changed)
        if changed and not (only_files and self.accept_changed_images):
            cure = "default_hooks.checkpoint.accept_changed_images=True" if only_files else "load_from in a new run"
            raise UserError(
                f"cannot resume, as the data has changed since the checkpoint: the {', '.join(changed)} differ. "
                f"Restore it, or use {cure}"
            )
        checkpoint["meta"].pop("config", None)  # never ours, and mmengine would run it as Python
        # Arrays were saved as lists, which mmengine would report as changed metainfo.
        checkpoint["meta"]["dataset_meta"] = runner.train_dataloader.dataset.metainfo
