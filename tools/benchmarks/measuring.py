"""What the benchmarks and the results runner share."""

import json
import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import mmpose_semi  # isort: skip  (it must come before mmpose)
import torch
from mmengine import Config

from mmpose_semi.bundled import configs_folder, recipes
from mmpose_semi.compat.private import cpu_has_bfloat16
from mmpose_semi.datasets.pipelines import evaluation_pipeline

METHODS = tuple(recipes())


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def peak_gb() -> float:
    """Of the GPU if there is one, else the process's resident memory."""
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    names = (
        [line.partition(":")[2].strip() for line in info.read_text().splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    gpu = f"{torch.cuda.get_device_name()}, " if torch.cuda.is_available() else ""
    bf16 = "with" if cpu_has_bfloat16() else "without"
    return (
        f"{gpu}{names[0] if names else platform.processor()} {bf16} bf16, {torch.get_num_threads()} threads, "
        f"torch {torch.__version__}, mmpose_semi {mmpose_semi.__version__}"
    )


def in_new_process(*arguments: str, **environment: str) -> Any:
    """Run the calling script with these arguments, and return the JSON on its last line."""
    done = subprocess.run(
        [sys.executable, sys.argv[0], *arguments], capture_output=True, text=True, env={**os.environ, **environment}
    )
    if done.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def bundled_config(method: str, data: str) -> Config:
    return Config.fromfile(configs_folder() / method / f"{method}_res18_{data}.py")


def stock_twin(config: Config, augment: list[dict[str, Any]], max_iters: int) -> Config:
    """Stock mmpose training of the same estimator on the same labelled stream, with these stock augmentations."""
    stock, estimator = Config(config.to_dict()), config.model.estimator
    loader, labeled = config.train_dataloader, config.train_dataloader.dataset.labeled
    framing = [step for step in labeled.pipeline if step.type == "GetBBoxCenterScale"] or [
        dict(type="GetBBoxCenterScale")
    ]
    *steps, pack = evaluation_pipeline([*framing, *augment], estimator.head.decoder)
    pipeline = [*steps, dict(type="GenerateTarget", encoder=estimator.head.decoder), pack]
    stock.model = estimator
    stock.train_dataloader = dict(
        batch_size=loader.batch_size // 2,
        num_workers=12 if torch.cuda.is_available() else 0,
        sampler=dict(type="InfiniteSampler"),
        dataset=dict(labeled, pipeline=pipeline),
    )
    for dataset in (stock.val_dataloader.dataset, stock.test_dataloader.dataset):
        dataset.pipeline = evaluation_pipeline(dataset.get("pipeline", ()), estimator.head.decoder)
    stock.train_cfg, stock.val_cfg, stock.test_cfg = dict(by_epoch=False, max_iters=max_iters), {}, {}
    stock.param_scheduler = [dict(scheduler, by_epoch=False) for scheduler in config.param_scheduler]
    stock.default_hooks.checkpoint = None
    return stock
