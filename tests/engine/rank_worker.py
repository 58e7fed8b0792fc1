"""One rank of the distributed tests. It runs the configs it is given, and saves what this rank ends with."""

import os
import sys

import pytest
import torch
from mmengine import Config
from mmengine.hooks import Hook
from support import build_runner, quicken_runner
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook

RANK = int(os.environ["RANK"])


class Faults(Hook):
    def __init__(self, config):
        self.config, self.exchanges = config, 0

    def before_train(self, runner):
        def average(state, bucket):
            self.exchanges += 1
            return allreduce_hook(state, bucket)

        runner.model.register_comm_hook(None, average)
        if RANK == 1 and self.config.get("rank_1_accepts_nothing"):
            runner.model.module.min_confidence = 9

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if RANK == 1 and (number := self.config.get("signals", {}).get(f"step_{batch_idx + 1}")):
            os.kill(os.getpid(), number)


quicken_runner(pytest.MonkeyPatch())
for path in sys.argv[1:]:
    config = Config.fromfile(path)
    config.launcher = "pytorch"
    runner = build_runner(config)
    runner.register_hook(faults := Faults(config))
    try:
        runner.train()
    except SystemExit:
        continue
    ending = dict(weights=runner.model.module.state_dict(), exchanges=faults.exchanges)
    torch.save(ending, f"{config.work_dir}/rank_{RANK}.pt")
