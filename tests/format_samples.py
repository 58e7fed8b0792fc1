"""Small label files, images and videos for the tests of the file formats."""

import json
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from mmpose_semi.formats.images import write_image

NAMES = ["nose", "left_ear", "right_ear"]
POINTS = [[10.5, 20.25, 2], [30, 12, 2], [40, 33.125, 2]]
DLC_HEADER = "scorer,me,me,me,me,me,me\nbodyparts,nose,nose,left_ear,left_ear,right_ear,right_ear\ncoords,x,y,x,y,x,y\n"
DLC_CELLS = "10.5,20.25,30,12,40,33.125"
_BITS = 10


def make_image(path: Path, width: int = 64, height: int = 48) -> Path:
    write_image(path, np.random.default_rng(0).integers(0, 255, (height, width, 3), np.uint8))
    return path


def save(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def annotation(**changes: object) -> dict:
    keypoints = np.ravel(POINTS).tolist()
    return dict(id=1, image_id=1, category_id=1, bbox=[5, 5, 40, 35], area=900, keypoints=keypoints) | changes


def coco_file(folder: Path, annotations: list[dict], **changes: object) -> Path:
    make_image(folder / "a.png")
    document = dict(
        images=[dict(id=1, file_name="a.png", width=64, height=48)],
        categories=[dict(id=1, name="mouse", keypoints=NAMES, skeleton=[[1, 2], [1, 3]])],
        annotations=annotations,
    )
    return save(folder / "labels.json", document | changes)


def dlc_file(folder: Path, text: str, images: tuple[str, ...] = ("a.png", "b.png")) -> Path:
    for name in images:
        make_image(folder / "labeled-data" / "v" / name)
    return save(folder / "labeled-data" / "v" / "CollectedData_me.csv", text)


def numbered_frame(number: int) -> np.ndarray:
    """An image whose stripes spell `number` in binary, which survives compression."""
    stripes = np.repeat([255 * (number >> bit & 1) for bit in range(_BITS)], 8).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(stripes[None, :, None], (32, 8 * _BITS, 3)))


def frame_number(image: np.ndarray) -> int:
    return sum(int(image[16, 8 * bit + 4, 0] > 127) << bit for bit in range(_BITS))


def make_video(
    path: Path, frames: int, variable_rate: bool = False, codec: str = "libx264", rotation: int = 0, x264: str = ""
) -> Path:
    steps = np.random.default_rng(0).integers(1, 9, frames) if variable_rate else np.ones(frames, int)
    with av.open(str(path), "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as container:
        options = {"x264-params": f"keyint=12:scenecut=0:b-adapt=0:threads=1{x264}"} if codec == "libx264" else {}
        stream = container.add_stream(codec, 25, options)
        stream.width, stream.height = 8 * _BITS, 32
        if rotation:
            stream.set_display_rotation(rotation)
        for number, time in enumerate(np.cumsum(steps) - steps[0]):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number), format="bgr24")
            frame.pts, frame.time_base = int(time), Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
