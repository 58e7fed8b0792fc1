"""Preempts a job of tools/slurm_train.sh under a Slurm of its own on loopback, and compares it with a whole job.

Not part of CI. It needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")

import mmpose_semi  # noqa: F401, I001
from mmpose_semi.datasets.figures import write_figures
from support import LIVELY, ROOT, assert_identical, checkpoint_tensors, dumped, free_port, tiny_config

STEPS = 200
SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.socket,cred_expire=10
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=localhost NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=low Nodes=localhost PriorityTier=1
PartitionName=high Nodes=localhost PriorityTier=2 PreemptMode=OFF
"""


def output_of(*command, **environment):
    return subprocess.check_output(list(map(str, command)), env={**os.environ, **environment}, text=True)


def wait_for(what, has_happened, seconds=400):
    for _ in range(10 * seconds):
        if has_happened():
            return
        time.sleep(0.1)
    raise TimeoutError(what)


@contextmanager
def slurm(home):
    host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
    (home / "slurm.conf").write_text(SETTINGS.format(home=home, host=host, ports=ports))
    os.environ["SLURM_CONF"] = str(home / "slurm.conf")
    output_of("mungekey", f"--keyfile={home}/munge.key")
    files = [f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed")]
    daemons = [["munged", "-F", "--force", f"--socket={home}/munge.socket", *files], ["slurmctld", "-D"]]
    running = []
    try:
        for command in [*daemons, ["slurmd", "-D", "-N", "localhost"]]:
            running.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
            time.sleep(1)
        wait_for("an idle node", lambda: "idle" in output_of("sinfo"), 30)
        yield
    finally:
        for daemon in reversed(running):
            daemon.terminate()
            daemon.wait()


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
