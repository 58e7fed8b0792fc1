"""Time the commands as whole processes, with their memory: on a video, its start, 4K and an hour of it."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import cv2

from mmpose_semi.formats.video import read_frames, video_info, video_writer

SHORT, WIDTH_OF_4K = 100, 3840


def measured(*arguments: object) -> str:
    began = time.perf_counter()
    command = [sys.executable, "-m", "mmpose_semi", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    return "failed" if status else f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 2**20:.2f} GB"


def write_start(video: Path, path: Path, width: int | None = None) -> Path:
    with video_writer(path) as append:
        for _, pixels in islice(read_frames(video), SHORT):
            zoom = (width or pixels.shape[1]) / pixels.shape[1]
            append(cv2.resize(pixels, None, fx=zoom, fy=zoom))
    return path


def write_hour(video: Path, path: Path) -> Path:
    """The same packets, over and over."""
    info = video_info(video)
    with av.open(str(path), "w") as output:
        stream, offset = None, 0
        for _ in range(-(-3600 * info.fps // info.frames)):
            with av.open(str(video)) as source:
                own = source.streams.video[0]
                stream = stream or output.add_stream_from_template(own)
                for packet in (packet for packet in source.demux(own) if packet.size):
                    packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, stream
                    output.mux(packet)
                offset += own.duration
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_dir", type=Path, help="a finished run; suggest notes its frames there")
    parser.add_argument("video", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        short, large = (
            write_start(args.video, home / "short.mp4"),
            write_start(args.video, home / "4k.mp4", WIDTH_OF_4K),
        )
        print("Video | Frames | predict | With --render | suggest | train --steps 1")
        for video in (short, args.video, large, hour := write_hour(args.video, home / "hour.mp4")):
            predict = "predict", args.work_dir, video, "--out", home / "a.csv", "--overwrite"
            suggest = "suggest", args.work_dir, "--count", 10, "--out", home, "--unlabeled", video
            labels = args.work_dir / "data/labeled.json"
            train = "train", "--labels", labels, "--unlabeled", video, "--work-dir", home / video.stem, "--steps", 1
            commands = predict, None if video == hour else (*predict, "--render", home / "a.mp4"), suggest, train
            figures = (measured(*command) if command else "not run" for command in commands)
            print(video.name, video_info(video).frames, *figures, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
