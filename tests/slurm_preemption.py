"""Preempts a job of tools/slurm_train.sh under a real Slurm, and compares it with a whole job. Not part of CI."""

import os
import re
import sys
import tempfile
from pathlib import Path

os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")

import mmpose_semi  # noqa: F401, I001
from mmpose_semi.datasets.figures import write_figures
from own_slurm import output_of, slurm, wait_for
from support import LIVELY, ROOT, assert_identical, checkpoint_tensors, dumped, free_port, tiny_config

STEPS = 200


def submit(figures, folder):
    config = tiny_config("mdss", figures, folder, steps=STEPS, **LIVELY["mdss"] | dict(model__relabel_interval=20))
    config.merge_from_dict({"default_hooks.checkpoint.interval": STEPS, "default_hooks.logger.interval": 10})
    job = dict(TASKS="2", GPUS="0", CPUS_PER_TASK="1", PYTHON=sys.executable, MASTER_ADDR="127.0.0.1")
    script = ROOT / "tools/slurm_train.sh"
    return output_of(script, "low", folder.name, dumped(config), folder, MASTER_PORT=free_port(), **job).split()[-1]


def main():
    home = Path(tempfile.mkdtemp())
    write_figures(figures := home / "figures", dict(labeled=5, unlabeled=13, val=6))
    log = home / "preempted/slurm.log"
    with slurm(home):
        job = submit(figures, home / "preempted")
        wait_for("the first steps", lambda: log.exists() and "Iter(train)" in log.read_text())
        output_of("sbatch", "--partition=high", "--ntasks=2", "--output=/dev/null", "--wrap=sleep 1")
        wait_for("the requeue", lambda: "Restarts=1" in output_of("scontrol", "show", "job", job))
        submit(figures, home / "whole")
        wait_for("both ends", lambda: not output_of("squeue", "--noheader"))
    (stopped,) = set(re.findall(r"stopped by SIGTERM after step (\d+)", log.read_text()))
    assert int(stopped) < STEPS and f"iter: {stopped}" in log.read_text()
    assert_identical(*(checkpoint_tensors(home / run / f"iter_{STEPS}.pth") for run in ("preempted", "whole")))
    print(f"{output_of('sinfo', '--version').strip()}: saved at step {stopped}, requeued, ended bit for bit alike")


if __name__ == "__main__":
    main()
