import os
import signal
from collections.abc import Iterator
from contextlib import closing, nullcontext

import numpy as np
import torch
from mmengine.dist import barrier, broadcast_object_list
from mmengine.hooks import LoggerHook
from mmengine.runner import BaseLoop, Runner
from mmpose.registry import LOOPS
from torch import Tensor

from ..compat.devices import on_capture_stream
from ..datasets.pipelines import Spec
from ..datasets.skeleton_checks import check_same_skeleton, skeleton_of
from ..errors import UserError
from ..models import Method
from ..models.estimator import mean_colour
from ..models.task import Task
from ..structures import Stream
from .cpu import keep_freed_memory, step_in_memory_order
from .cuda_graph import GraphedStep
from .eval_loops import ValidationStopped
from .feeder import Canvases, Feeder
from .optimizer import fit_optimizer, fit_schedulers
from .ranks import StopRequest, average_over_ranks, running_statistics
from .step_log import StepLog
from .stock_hooks import fit_hooks, pipeline_switch
from .streams import build_streams, epoch_steps
from .teacher_hook import unwrapped

RELABEL_BATCH, RELABEL_PIXELS_ON_GPU = 16, 2**21


@LOOPS.register_module()
class SemiTrainLoop(BaseLoop):
    """Trains a :class:`Method`. Every draw depends on the seed, step and rank alone, so a resumed run is exact.

    Args:
        max_epochs: Passes over the unlabelled set, where ``max_iters`` is not given.
        stop_after: Save and stop after this step. The schedule stays that of the whole run, which can be resumed.
        cache_gb: Keep the decoded data on the device if it is no larger than this. By default it is 2, or a tenth of
            a larger GPU's memory.
        cuda_graph: On a GPU, replay each step's passes as a CUDA graph. By default it is on for this
            package's methods, which are known to do the same work at every step.
    """

    dataloader: Feeder
    stop: StopRequest
    epoch, max_epochs = 0, 1

    def __init__(
        self,
        runner: Runner,
        dataloader: Spec,
        max_iters: int | None = None,
        max_epochs: float | None = None,
        val_interval: int = 1000,
        val_begin: int = 1,
        cache_gb: float | None = None,
        cuda_graph: bool | None = None,
        stop_after: int | None = None,
    ) -> None:
        self.method = unwrapped(runner)
        if not isinstance(self.method, Method):
            raise UserError("SemiTrainLoop trains a method: write model = dict(type='Supervised', estimator=...)")
        self.val_interval, self.val_begin, self.stop_after = val_interval, val_begin, stop_after
        self._iter, self.stop_training = 0, False
        self.device = self.method.progress.device
        if cuda_graph is None:
            cuda_graph = vars(type(self.method)).get("replayable", False)
        # The ranks exchange gradients after the passes, but SyncBN would exchange within them.
        syncs = runner.distributed and any(isinstance(part, torch.nn.SyncBatchNorm) for part in self.method.modules())
        can_graph = self.device.type == "cuda" and not syncs
        self.graphed = GraphedStep(self._passes) if cuda_graph and can_graph else None
        dataset, sampler = build_streams(dataloader, self.method, pipeline_switch(runner))
        epoch = None if max_iters else epoch_steps(dataloader, sampler)
        self.max_iters = max_iters or round((max_epochs or 0) * (epoch or 0))
        if self.max_iters < 1:
            raise UserError("train_cfg needs a max_iters or max_epochs that makes at least one step")
        # On a CPU, workers would only take cores from the network.
        spare_cores = 0 if self.device.type == "cpu" else _spare_cores()
        workers = dataloader.get("num_workers", spare_cores)
        cache_gb = _default_cache_gb(self.device) if cache_gb is None else cache_gb
        super().__init__(runner, Feeder(dataset, sampler, self.max_iters, self.device, workers, cache_gb))

        self.method.setup(Task(dataset, sampler, self.max_iters, mean_colour(self.method.nets[self.method.headline])))
        self.digests = dataset.digests()
        self.log = StepLog(runner, self.method, self.max_iters)
        self._checkpoints = fit_hooks(runner, sampler.epoch_steps)
        fit_schedulers(runner, self.max_iters, epoch)
        fit_optimizer(runner, self.method, self.device)
        runner.visualizer.dataset_meta = dataset.metainfo
        self._describe()

    @property
    def iter(self) -> int:
        return self._iter

    def _describe(self) -> None:
        feeder, logger, task = self.dataloader, self.runner.logger, self.method.task
        skeleton, sizes, counts = skeleton_of(task.metainfo), feeder.sampler.sizes, feeder.sampler.counts
        names, mirrors = list(skeleton.names), task.augmenter(task.labeled_augment).mirrors
        pairs = [(names[a], names[b]) for a, b in skeleton.flip_pairs]
        logger.info(
            f"{sizes[0]} labelled and {sizes[1]} unlabelled instances, {counts[0]} + {counts[1]} a step, "
            f"{feeder.needed_gb:.2f} GB of crops, of which {feeder.kept} are kept on the device; "
            f"{self.method.dtype_on(self.device)}; the headline network is {self.method.headline}\n"
            f"keypoints: {names}\nflip pairs: {pairs}; mirroring is {'on' if mirrors else 'off'}\n"
            f"sigmas: {[round(sigma, 3) for sigma in skeleton.sigmas]}\n"
            f"labelled augmentation: {task.labeled_augment}"
        )
        if feeder.dataset.runs_stock_steps:
            logger.info("the pipelines or data sets have parts without a batched twin, so they run an image at a time")

    def run(self) -> torch.nn.Module:
        # DDP reads the gradients on that stream, and would not wait for a graph that is replayed on another.
        with on_capture_stream() if self.runner.distributed and self.device.type == "cuda" else nullcontext():
            return self._run()

    def _run(self) -> torch.nn.Module:
        runner, self.stop = self.runner, StopRequest()
        stop = self.stop
        self._prepare()
        runner.call_hook("before_train")
        runner.call_hook("before_train_epoch")
        if self._iter >= self.max_iters:  # killed between the last save and the last validation
            self._validate()
        with stop.listening(), closing(self.dataloader.from_step(self._iter)) as batches:
            for canvases in batches:
                self._obey(self._run_iter(canvases, stop))
                if self._iter >= self.val_begin and (self._iter % self.val_interval == 0 or self._is_done):
                    self._validate()
                if self.stop_training:
                    break
        self.log.watchdog.warn()
        runner.call_hook("after_train_epoch")
        runner.call_hook("after_train")
        self._obey(stop.agreed())  # one that came during the last validation
        barrier()  # a rank that exits while gloo's threads still hold its last exchange can abort
        return runner.model

    def _obey(self, number: int) -> None:
        """Ends the process as the signal of this number would have, unless it is 0."""
        if number:
            barrier()  # a launcher kills all ranks when one exits, and rank 0 may still be saving
            stopped = f"stopped by {signal.Signals(number).name} after step {self._iter}"
            self.runner.logger.warning(f"{stopped}: continue with --resume")
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    @property
    def _is_done(self) -> bool:
        return self._iter >= self.max_iters

    def _prepare(self) -> None:
        runner = self.runner
        if runner.val_loop is not None:
            check_same_skeleton(self.method.task.metainfo, runner.val_dataloader.dataset.metainfo, "val_dataloader")
        seeds = [runner.seed]  # known only now: a checkpoint brings its own
        broadcast_object_list(seeds)
        self.dataloader.sampler.seed = seeds[0]
        if self._iter == 0:
            self.method.start()
        if self.device.type == "cpu":
            keep_freed_memory()
            step_in_memory_order(runner.optim_wrapper.optimizer)
        runner.model.train()
        self._statistics = running_statistics(self.method) if runner.distributed else []
        self._log_intervals = [hook.interval for hook in runner.hooks if isinstance(hook, LoggerHook)] or [50]

    def _run_iter(self, canvases: Canvases, stop: StopRequest) -> int:
        """Returns the signal that the run is to stop for, or 0."""
        runner, step = self.runner, self._iter
        self._seed(step)
        self.method.progress.fill_(step / self.max_iters)
        runner.call_hook("before_train_iter", batch_idx=step, data_batch=canvases)
        self.log.add(step, *self._optimize(canvases))
        # At every step, so that the ranks are always equal and a save at any step changes nothing.
        average_over_ranks(self._statistics)
        if step + 1 == self.max_iters or any((step + 1) % interval == 0 for interval in self._log_intervals):
            self.log.flush()
        stopping = stop.agreed() if runner.optim_wrapper.should_update() else 0
        self.stop_training |= step + 1 == self.stop_after
        if (stopping or self.stop_training) and self._checkpoints:
            self._checkpoints.due = True
        runner.call_hook("after_train_iter", batch_idx=step, data_batch=canvases, outputs=None)
        self._iter += 1
        return stopping

    def _seed(self, step: int) -> None:
        sampler = self.dataloader.sampler
        seed = int(np.random.SeedSequence([sampler.seed, step, sampler.rank]).generate_state(1, np.uint64)[0])
        torch.default_generator.manual_seed(seed)
        if self.device.type != "cpu":
            getattr(torch, self.device.type).manual_seed(seed)

    def _optimize(self, canvases: Canvases) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        model, optimizer = self.runner.model, self.runner.optim_wrapper
        scale = optimizer.scale_loss(torch.ones((), device=self.device))
        if hasattr(optimizer, "loss_scaler"):
            scale = optimizer.loss_scaler.scale(scale)
        results = self.graphed(self.method.phase, scale, *canvases) if self.graphed else self._passes(scale, *canvases)
        with optimizer.optim_context(model):
            end = model(mode="join") if self.runner.distributed else scale.detach().requires_grad_()
            optimizer.update_params(end, zero_kwargs=dict(set_to_none=self.graphed is None))
        return results

    def _passes(self, scale: Tensor, *canvases: Tensor) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        return self.method.backward_step(self.method.task.batch(*canvases), scale)

    def _validate(self) -> None:
        if self.runner.val_loop is not None:
            self.log.flush()
            try:
                self.log.watchdog.watch_scores(self._iter, self.runner.val_loop.run())
            except ValidationStopped:  # a scheduler kills a job within seconds, and validation can take minutes
                if self._checkpoints:
                    self._checkpoints.save_now(self.runner)
                self._obey(self.stop.agreed())
            self.runner.model.train()

    def read_unlabeled(self, start: int, stop: int) -> Iterator[Stream]:
        """This rank's share of the unlabelled instances that any rank draws in these steps."""
        sampler = self.dataloader.sampler
        index = sampler.unlabeled_ids(start, stop)[sampler.rank :: sampler.world_size] + sampler.sizes[0]
        size = max(RELABEL_BATCH, sum(sampler.counts))
        if self.device.type == "cuda":  # where launching a small batch costs more than computing it
            size = max(size, RELABEL_PIXELS_ON_GPU // max(self.method.codec.input_size) ** 2)
        for canvases in self.dataloader.read(
            (index[first : first + size] for first in range(0, len(index), size)), start
        ):
            yield self.method.task.unlabeled(*canvases[:3])


def _default_cache_gb(device: torch.device) -> float:
    return max(2.0, torch.cuda.get_device_properties(device).total_memory / 1e10 if device.type == "cuda" else 0)


def _spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(16, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1))
