"""What must not grow out of hand: start-up, MDSs' relabelling of 150,000 instances, and memory over 5,000 steps.

It reads the mouse set from $MMPOSE_SEMI_DATA.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from benchmarks.measuring import bundled_config, hardware, in_new_process, peak_gb
from mmengine import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmpose_semi.bundled import configs_folder
from mmpose_semi.models.methods.mdss import Measurement
from mmpose_semi.structures import Stream


def resident_gb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e9


def start_up(config: Config) -> str:
    class Stop(Hook):
        def before_train_iter(self, runner: Runner, *_: Any, **__: Any) -> None:
            print(json.dumps(f"Step 1 of MDSs on mouse began after {time.time() - float(os.environ['BEGAN']):.1f} s"))
            raise SystemExit

    runner = Runner.from_cfg(config)
    runner.register_hook(Stop())
    return runner.train()


def relabelling(config: Config, instances: int = 150_000, keypoints: int = 17) -> str:
    """Everything but reading the images, making the views and the forward passes, whose results are random here."""
    runner = Runner.from_cfg(config)
    method, task = runner.model, runner.train_loop.method.task
    task.sampler.sizes, task.flip_indices, task.max_iters = (30, instances), torch.arange(keypoints), 10**9
    method.relabel_interval, blank, before = "epoch", torch.zeros(0), resident_gb()

    def measure(stream: Stream) -> Measurement:
        xy = torch.randn(len(stream.ids), keypoints, 2, 6, 2)
        uncertainty = method.bank.measure(xy[..., 0, :], xy[..., 1:, :])
        return Measurement(xy[..., 0, :], xy[..., 0, 0], uncertainty)

    def read(start: int, stop: int) -> Any:
        return (Stream(ids, blank, blank) for ids in torch.arange(instances).split(64))

    method._measure, began = measure, time.perf_counter()
    method.start()
    method.refresh(task.sampler.epoch_steps, read)
    seconds = time.perf_counter() - began
    return f"Relabelling {instances:,} instances took {seconds:.1f} s and {peak_gb() - before:.2f} GB"


def long_run(config: Config, steps: int = 5000) -> str:
    """A narrow network on streamed images, with logging, validation and checkpoints."""
    sizes = []

    class Watch(Hook):
        def after_val(self, runner: Runner) -> None:
            sizes.append(f"{resident_gb():.3f}")

    estimator = Config.fromfile(configs_folder() / "_base_/models/small.py").model.estimator
    estimator.backbone.update(
        base_channels=4, stem_channels=4, num_stages=1, strides=[1], dilations=[1], out_indices=[0]
    )
    estimator.head.update(in_channels=4, out_channels=9)
    del estimator["neck"]
    config.model.estimator, config.model.input_size, config.train_dataloader.batch_size = estimator, (32, 32), 2
    config.train_cfg.update(max_iters=steps, val_interval=steps // 5, cache_gb=0)
    config.default_hooks.checkpoint.interval = steps // 5
    runner = Runner.from_cfg(config)
    runner.register_hook(Watch())
    runner.train()
    return f"Resident GB of MDSs after each {steps // 5:,} steps: {', '.join(sizes)}"


def main() -> None:
    parts = {part.__name__: part for part in (start_up, relabelling, long_run)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        config = bundled_config("mdss", "mouse")
        with tempfile.TemporaryDirectory() as config.work_dir:
            print(json.dumps(parts[args.measure](config)))
        return
    print(hardware())
    for name in args.parts:
        print(in_new_process("--measure", name, BEGAN=str(time.time())), flush=True)


if __name__ == "__main__":
    main()
