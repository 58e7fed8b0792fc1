"""A Slurm of our own on loopback. It needs root, and Debian's slurmctld, slurmd, slurm-client and munge."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

from support import free_port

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
