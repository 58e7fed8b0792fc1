"""Lets a job array of a real Slurm share a folder of videos, and compares it with one process. Not part of CI."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")

import mmpose_semi  # noqa: I001
from animals import swimming, write_labels, write_video
from own_slurm import output_of, slurm

TASKS, VIDEOS = 3, 6


def main():
    home, poses = Path(tempfile.mkdtemp()), swimming(20 * VIDEOS, 1)
    write_labels(home, poses, range(0, 40, 5))
    (videos := home / "videos").mkdir()
    for number in range(VIDEOS):
        write_video(videos / f"{number}.mp4", poses[number::VIDEOS])
    mmpose_semi.train(home / "labels.json", home / "run", steps=5, locator="none")
    mmpose_semi.predict(home / "run", videos, home / "alone", whole_frames=True)
    command = shlex.join(map(str, [sys.executable, "-m", "mmpose_semi", "predict", home / "run", videos]))
    with slurm(home):
        job = (
            f"--array=1-{TASKS}",
            f"--output={home}/task_%a.log",
            f"--wrap={command} --out {home}/shared/ --whole-frames",
        )
        output_of("sbatch", "--partition=low", "--wait", *job)
    logs = [log.read_text() for log in sorted(home.glob("task_*.log"))]
    done = [VIDEOS - log.count("another process is at it") - log.count("is finished") for log in logs]
    assert len(logs) == TASKS and sum(done) == VIDEOS > max(done), done
    for number in range(VIDEOS):
        assert (home / f"shared/{number}.csv").read_text() == (home / f"alone/{number}.csv").read_text()
    print(f"The tasks took {done} videos, and wrote what one process does")


if __name__ == "__main__":
    main()
