import copy
import os
from typing import Any

import torch
from mmengine.evaluator import Evaluator
from mmengine.runner import Runner, TestLoop, ValLoop
from mmpose.evaluation import CocoMetric
from mmpose.registry import LOOPS

from ..compat.private import built_train_loop
from ..datasets.pipelines import Spec, evaluation_pipeline, type_name
from ..errors import UserError
from .feeder import leave_signals_to_parent
from .notices import warn
from .teacher_hook import unwrapped


class ValidationStopped(Exception):
    """A signal to stop came during validation. All ranks raise it."""


def _name_damaged(error: UserError) -> None:
    warn(f"validating without {error}")


def _with_pipeline(runner: Runner, dataloader: Any, **loading: Any) -> Any:
    if not isinstance(dataloader, dict):
        return dataloader
    method, dataset = unwrapped(runner), dataloader["dataset"]
    pipeline = evaluation_pipeline(dataset.get("pipeline", ()), method.configs[method.headline]["head"]["decoder"])
    streams = (runner.cfg.get("train_dataloader") or {}).get("dataset", {})
    if pipeline[0].keys() == {"type"} and type_name(pipeline[0]) == "LoadImage":
        pipeline[0] = dict(type="LoadPicture", bits=streams.get("bits", 0), **loading)
    # A worker that outlives its loop would have to obey SIGTERM when Python exits.
    workers = dict(worker_init_fn=dict(type=leave_signals_to_parent), persistent_workers=False)
    return {**dataloader, **workers, "dataset": {**dataset, "pipeline": pipeline}}


@LOOPS.register_module()
class SemiValLoop(ValLoop):
    """Scores each of a method's networks by name, in one pass over the data. Unnamed scores are the headline's."""

    def __init__(self, runner: Runner, dataloader: Spec, evaluator: Any) -> None:
        super().__init__(runner, _with_pipeline(runner, dataloader, on_damage=_name_damaged), evaluator)

    @torch.no_grad()
    def run(self) -> dict[str, Any]:
        runner, method = self.runner, unwrapped(self.runner)
        runner.call_hook("before_val")
        runner.call_hook("before_val_epoch")
        runner.model.eval()
        evaluators = {name: self._fresh_evaluator() for name in method.scored}
        stop = getattr(built_train_loop(runner), "stop", None)
        for index, batch in enumerate(self.dataloader):
            if stop and stop.is_noted:
                break
            runner.call_hook("before_val_iter", batch_idx=index, data_batch=batch)
            for name, evaluator in evaluators.items():
                outputs = method.val_step(batch, name)
                evaluator.process(data_samples=outputs, data_batch=batch)
            runner.call_hook("after_val_iter", batch_idx=index, data_batch=batch, outputs=outputs)
        if stop and stop.agreed():
            raise ValidationStopped
        scores = {name: evaluator.evaluate(len(self.dataloader.dataset)) for name, evaluator in evaluators.items()}
        named = {f"{name}/{key}": value for name, found in scores.items() for key, value in found.items()}
        metrics = {**scores[method.headline], **named}
        runner.call_hook("after_val_epoch", metrics=metrics)
        runner.call_hook("after_val")
        return metrics

    def _fresh_evaluator(self) -> Evaluator:
        evaluator = copy.copy(self.evaluator)  # shallow: a metric's annotations can be large
        evaluator.metrics = [copy.copy(metric) for metric in evaluator.metrics]
        for metric in evaluator.metrics:
            metric.results = []
        return evaluator


@LOOPS.register_module()
class SemiTestLoop(TestLoop):
    """Tests the headline network. A ``CocoMetric`` leaves ``predictions.keypoints.json`` in the work folder."""

    def __init__(self, runner: Runner, dataloader: Spec, evaluator: Any) -> None:
        super().__init__(runner, _with_pipeline(runner, dataloader), evaluator)
        for metric in self.evaluator.metrics:
            if isinstance(metric, CocoMetric) and metric.outfile_prefix is None:
                metric.outfile_prefix = os.path.join(runner.work_dir, "predictions")
