"""Too slow for CI: kills runs of every method at random moments, resumes them, and compares their ends bit for bit.

Usage: python tests/kill_runs.py [KILLS]
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # a forked process cannot use its parent's threads

import itertools
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest
from support import (
    LIVELY,
    METHODS,
    assert_identical,
    checkpoint_tensors,
    dumped,
    free_port,
    quicken_runner,
    tiny_config,
)

import mmpose_semi  # noqa: F401
from mmpose_semi.datasets.figures import write_figures
from mmpose_semi.stock_tools import run_stock_tool

STEPS = 30


def start(config_file, ranks):
    """mmpose's train.py, forked so that the kills fall in the run instead of in Python's imports."""
    place, processes = dict(WORLD_SIZE=str(ranks), MASTER_ADDR="127.0.0.1", MASTER_PORT=free_port()), []
    for rank in range(ranks):
        if process := os.fork():
            processes.append(process)
            continue
        try:
            os.environ.update(place, RANK=str(rank), LOCAL_RANK=str(rank))
            with open(f"{config_file}.log", "a") as log:
                os.dup2(log.fileno(), 1), os.dup2(log.fileno(), 2)
            sys.argv = ["train.py", config_file, "--launcher", "pytorch" if ranks > 1 else "none", "--resume"]
            run_stock_tool("train")
            os._exit(0)
        finally:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    return processes


def saves_begun(config_file):
    log = Path(f"{config_file}.log")
    return log.read_text().count("Saving checkpoint") if log.exists() else 0


def exit_codes(processes):
    return [os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) for process in processes]


def main(wanted):
    quicken_runner(pytest.MonkeyPatch())
    folder, chance = Path(tempfile.mkdtemp()), random.Random(0)
    write_figures(folder, dict(labeled=5, unlabeled=13, val=6))
    cases, kills, during_save = list(itertools.product(METHODS, (1, 2))), 0, 0
    for done, (name, ranks) in enumerate(cases, 1):
        options = dict(LIVELY.get(name, {}), steps=STEPS, default_hooks__checkpoint__interval=2)
        whole, cut = (folder / f"{name}{ranks}_{part}" for part in ("whole", "cut"))
        assert not any(exit_codes(start(dumped(tiny_config(name, folder, whole, **options)), ranks))), folder
        config_file = dumped(tiny_config(name, folder, cut, **options))
        while kills < wanted * done / len(cases):
            saves, processes = saves_begun(config_file), start(config_file, ranks)
            while saves_begun(config_file) == saves and not (cut / f"iter_{STEPS}.pth").exists():
                time.sleep(0.001)  # or most kills would fall in the start-up
            time.sleep(chance.uniform(0, 0.1))
            for process in processes:
                os.kill(process, signal.SIGKILL)
            codes = exit_codes(processes)
            kills, during_save = kills + (-signal.SIGKILL in codes), during_save + any(cut.glob(".partial-*"))
        assert not any(exit_codes(start(config_file, ranks))), folder
        assert_identical(*(checkpoint_tensors(run / f"iter_{STEPS}.pth") for run in (whole, cut)))
        print(f"{name}, {ranks} rank(s): identical; {kills} kills so far, {during_save} during a save", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
