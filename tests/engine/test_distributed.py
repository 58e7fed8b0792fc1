"""Real processes on loopback, over gloo. Neither 5 labelled nor 13 unlabelled instances divide between two ranks."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import torch
from support import (
    LIVELY,
    METHODS,
    ROOT,
    SMALL_TEACHER,
    assert_identical,
    checkpoint_tensors,
    dumped,
    finish,
    free_port,
    start_python,
    tiny_config,
    train,
)

WORKER = ROOT / "tests/engine/rank_worker.py"


def torchrun(*arguments):
    place = "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"
    return start_python("-m", "torch.distributed.run", *place, *arguments)


def test_two_ranks_end_equal_and_resume_bit_for_bit(figures, tmp_path):
    files = []
    for name in METHODS:
        options = dict(LIVELY.get(name, {}), steps=6, rank_1_accepts_nothing=name == "sspcm")
        options.update(optim_wrapper__accumulative_counts=2 if name == "dual" else 1)
        options.update(model__estimator__backbone__norm_cfg=dict(type="SyncBN" if name == "cons" else "BN"))
        files.append(dumped(tiny_config(name, figures, tmp_path / f"{name}_whole", **options)))
        for part, extra in enumerate([dict(signals=dict(step_3=int(signal.SIGTERM))), dict(resume=True)]):
            files.append(tmp_path / f"{name}_{part}.py")
            tiny_config(name, figures, tmp_path / f"{name}_cut", **options, **extra).dump(files[-1])
    finish(torchrun(WORKER, *files))

    for name in METHODS:
        first, second = (torch.load(tmp_path / f"{name}_whole/rank_{rank}.pt") for rank in range(2))
        assert_identical(first["weights"], second["weights"])
        assert first["exchanges"] == (3 if name == "dual" else 6)  # the tiny networks fill one bucket
        assert len(list(tmp_path.glob(f"{name}_cut/iter_*.pth"))) == 2
        assert_identical(*(checkpoint_tensors(tmp_path / f"{name}_{run}/iter_6.pth") for run in ("whole", "cut")))
    assert torch.load(tmp_path / "mdss_whole/rank_1.pt")["weights"]["bank.accepted"].flatten(1).any(1).sum() >= 7

    alone = tiny_config("mdss", figures, tmp_path / "mdss_cut", steps=8, resume=True, **LIVELY["mdss"])
    assert train(alone).iter == 8


def test_the_launch_script_runs_two_nodes(figures, tmp_path):
    config, port = dumped(tiny_config("mdss", figures, tmp_path / "run")), free_port()
    nodes = [
        subprocess.Popen(
            ["env", "NNODES=2", f"NODE_RANK={node}", f"PORT={port}", f"PYTHON={sys.executable}"]
            + ["bash", ROOT / "tools/dist_train.sh", config, "1", "--amp"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for node in range(2)
    ]
    output = "".join(map(finish, reversed(nodes)))  # if the second fails, the first waits for minutes
    assert "GPU number: 2" in output and "teacher2/pose/error" in output and (tmp_path / "run/iter_4.pth").exists()


def test_the_slurm_script_runs_mmengines_slurm_launcher_and_resumes(figures, tmp_path):
    """With stand-ins that run one task. tests/slurm_preemption.py takes the real Slurm."""
    for name, program in dict(srun="", sbatch="bash").items():
        (tmp_path / name).write_text(f'#!/bin/sh\nwhile [ "${{1#--}}" != "$1" ]; do shift; done\nexec {program} "$@"\n')
        (tmp_path / name).chmod(0o755)
    config = tiny_config("cons", figures, tmp_path / "run", steps=2)
    train(config)
    config.train_cfg.max_iters = 3
    job = dict(SLURM_PROCID="0", SLURM_NTASKS="1", SLURM_LOCALID="0", SLURM_NODELIST="localhost", GPUS="1")
    job.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=free_port(), PYTHON=sys.executable, SLURM_CPUS_PER_TASK="1")
    command = ["bash", ROOT / "tools/slurm_train.sh", "partition", "job", dumped(config), config.work_dir]
    done = subprocess.run(
        command, env={**os.environ, **job, "PATH": f"{tmp_path}:{os.environ['PATH']}"}, capture_output=True
    )
    assert b"resumed epoch: 0, iter: 2" in done.stdout and (tmp_path / "run/iter_3.pth").exists(), done.stderr


def test_a_dead_rank_ends_the_other_even_without_a_launcher_to_watch(figures, tmp_path):
    config = dumped(tiny_config("dual", figures, tmp_path / "run", signals=dict(step_2=int(signal.SIGKILL))))
    place = dict(WORLD_SIZE="2", MASTER_ADDR="127.0.0.1", MASTER_PORT=free_port(), LOCAL_RANK="0")
    survivor, victim = (start_python(WORKER, config, RANK=str(rank), **place) for rank in range(2))
    finish(victim, -signal.SIGKILL)
    assert "Connection" in finish(survivor, 1)


def test_torchrun_trains_every_stage_and_shares_the_labelling(project, tmp_path):
    arguments = ["--labels", project / "annotations/val.json", "--unlabeled", project / "clip.mp4", "--steps", 6]
    arguments += [
        "--base",
        project / "base.py",
        "--teacher",
        SMALL_TEACHER,
        "--work-dir",
        tmp_path / "run",
        "--compare",
    ]
    output = finish(torchrun(ROOT / "tests/engine/small_teacher_command.py", "train", *arguments))
    assert output.count("Report:") == output.count("Keypoints ") == 1
    for stage in ("teacher", ".", "control"):
        assert "GPU number: 2" in next((tmp_path / "run" / stage).glob("2*/*.log")).read_text()
    assert np.load(tmp_path / "run/teacher/pseudo_labels.npy")[..., :2].any((1, 2)).sum() == 11


def test_ranks_share_a_folder_of_videos(project, run, tmp_path):
    videos = [shutil.copy(project / "clip.mp4", tmp_path / f"{name}.mp4") for name in "abcd"]
    output = finish(torchrun("-m", "mmpose_semi", "predict", run, *videos, "--out", tmp_path / "out"))
    assert output.count("another process is at it") + output.count("is finished") == len(videos)
    tables = [(tmp_path / f"out/{name}.csv").read_text() for name in "abcd"]
    assert len(set(tables)) == 1
