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
    path: Path,
    frames: int,
    variable_rate: bool = False,
    codec: str = "libx264",
    rotation: int = 0,
    x264: str = "",
    aspect: int = 1,
) -> Path:
    steps = np.random.default_rng(0).integers(1, 9, frames) if variable_rate else np.ones(frames, int)
    with av.open(str(path), "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as container:
        options = {"x264-params": f"keyint=12:scenecut=0:b-adapt=0:threads=1{x264}"} if codec == "libx264" else {}
        stream = container.add_stream(codec, 25, options)
        stream.width, stream.height = 8 * _BITS, 32
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, time in enumerate(np.cumsum(steps) - steps[0]):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number), format="bgr24")
            frame.pts, frame.time_base = int(time), Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def point(name, x, y, **more):
    return dict(type="keypointlabels", value=dict(x=x, y=y, keypointlabels=[name]), **more)


def rectangle(x, width, **more):
    return dict(type="rectanglelabels", value=dict(x=x, y=0, width=width, height=75, rectanglelabels=["cat"]), **more)


def labelme_shape(label, points, group=None):
    return dict(label=label, points=points, group_id=group, shape_type="point" if len(points) == 1 else "rectangle")


def sample_projects(folder: Path) -> dict[str, Path]:
    """A small project of each format, by its name. Each has ``POINTS`` on a.png."""
    for name in ("label_studio", "labelme", "cvat/images", "yolo/images/train", "lightning_pose/labeled-data/v"):
        make_image(folder / name / "a.png")
    named = [(name, x, y) for name, (x, y, _) in zip(NAMES, POINTS, strict=True)]
    controls = dict(from_name="kp-1", to_name="img-1", original_width=64, original_height=48)
    regions = [
        rectangle(0, 90, id="b", **controls),
        *(point(name, x / 0.64, y / 0.48, **controls) for name, x, y in named),
    ]
    shapes = [labelme_shape("cat", [[1, 1], [60, 40]]), *(labelme_shape(name, [[x, y]]) for name, x, y in named)]
    points = "".join(f'<points label="{name}" occluded="0" outside="0" points="{x},{y}"/>' for name, x, y in named)
    declared = "".join(
        f"<label><name>{name}</name><type>points</type><parent>cat</parent><attributes/></label>" for name in NAMES
    )
    cat = "<label><name>cat</name><type>skeleton</type><attributes/></label>"
    meta = f"<meta><task><labels>{cat}{declared}</labels></task></meta>"
    image = f'<image id="0" name="a.png" width="64" height="48"><skeleton label="cat">{points}</skeleton></image>'
    save(folder / "yolo/labels/train/a.txt", "1 .5 .5 .9 .9 " + " ".join(f"{x / 64} {y / 48}" for _, x, y in named))
    save(
        folder / "deeplabcut/config.yaml",
        "iteration: 2\nvideo_sets:\n  v.mp4:\n    crop: 0, 64, 0, 48\nskeleton:\n- [nose, left_ear]\n",
    )
    yolo = f"train: images/train\nkpt_shape: [3, 2]\nflip_idx: [0, 2, 1]\nnames: [dog, cat]\nkpt_names: {NAMES}\n"
    task = dict(data=dict(img="/data/upload/1/a.png"), annotations=[dict(result=regions)])
    category = dict(id=7, name="cat", supercategory="pet", keypoints=NAMES, skeleton=[[1, 2]])
    row = f"{DLC_HEADER}labeled-data/v/a.png,{DLC_CELLS}\n"
    return dict(
        coco=coco_file(folder / "coco", [annotation(category_id=7)], categories=[category]),
        deeplabcut=dlc_file(folder / "deeplabcut", row),
        lightning_pose=save(folder / "lightning_pose/CollectedData.csv", row),
        yolo=save(folder / "yolo/data.yaml", yolo),
        label_studio=save(folder / "label_studio/export.json", [task]),
        labelme=save(folder / "labelme/a.json", dict(shapes=shapes, imagePath="a.png", imageWidth=64, imageHeight=48)),
        cvat=save(folder / "cvat/annotations.xml", f"<annotations><version>1.1</version>{meta}{image}</annotations>"),
    )
