"""labelme: a JSON file for each image, with named points and rectangles."""

import base64
import binascii
import json
from collections.abc import Sequence
from os.path import isfile
from pathlib import Path

import numpy as np

from ..data import Box, Labels, Problem, Skeleton
from ..errors import Fault, UserError
from .assemble import Draft, assemble, leaving_out, unreadable_file
from .fields import Entry, list_of, number_of, numbers_of, text_of
from .files import PathLike, atomic_path, expecting, read_json, write_text
from .grouping import Mark, Marked, group_marks
from .locate import image_roots, locate_images


def read_labelme(source: Path, files: Sequence[Path], images: PathLike | None, frames_dir: PathLike | None) -> Labels:
    problems: list[Problem] = []
    marked, schema = [], Entry()
    for file in files:
        try:
            document = read_json(file, any_case=True)
        except UserError as error:
            problems.append(unreadable_file(file, error))
            continue
        with leaving_out(problems, file, ""):
            shapes = list_of(document, "shapes")
            size = int(number_of(document, "imagewidth", 0)), int(number_of(document, "imageheight", 0))
            draft = Draft(file, "", _image(file, document, images, frames_dir), stated_size=size if all(size) else None)
            marked.append(image := Marked(draft))
            for place, shape in enumerate(shapes, 1):
                with leaving_out(problems, file, f"shape {place}"):
                    image.marks.append(mark := _mark(shape))
                    schema |= dict(box=mark.name) if mark.box else {}
    names = group_marks(source, marked, problems)
    with expecting("labelme JSON", source):
        skeleton = Skeleton.from_names(names)
    return assemble(source, "labelme", skeleton, [image.draft for image in marked], problems, schema)


def _image(file: Path, document: Entry, images: PathLike | None, frames_dir: PathLike | None) -> Path:
    """The file that it names, or else the copy that it holds."""
    name = text_of(document, "imagepath").replace("\\", "/")
    image = file.absolute().parent / name
    if images or not isfile(image):
        (image,) = locate_images([name], image_roots(file, images))
    if isfile(image) or not frames_dir or not (content := text_of(document, "imagedata", "")):
        return image
    saved = Path(frames_dir).absolute() / file.parent.name / f"{file.stem}.png"
    with atomic_path(saved) as partial:
        try:
            partial.write_bytes(base64.b64decode(content))
        except (binascii.Error, ValueError):
            raise Fault("'imageData' is not a picture in Base64") from None
    return saved


def _mark(shape: Entry) -> Mark:
    kind, name, xy = (
        text_of(shape, "shape_type", "polygon").strip().lower(),
        text_of(shape, "label").strip(),
        numbers_of(shape, "points"),
    )
    group = text_of(shape, "group_id", "") or None
    if kind == "point" and len(xy) == 2:
        return Mark(name, (xy[0], xy[1]), group=group)
    if kind == "rectangle" and len(xy) in (4, 8):
        corners = xy.reshape(-1, 2)
        return Mark(name, box=Box(*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist()), group=group)
    raise Fault(f"'{name}' is a {kind} of {len(xy)} numbers, and only points and rectangles are read")


def write_labelme(labels: Labels) -> None:
    """Beside each image."""
    for image in labels.images:
        shapes = []
        for number, subject in enumerate(image.instances):
            shared: Entry = dict(group_id=number if len(image.instances) > 1 else None, flags={})
            if "box" in labels.schema:
                corners = subject.usable_box(image.size).corners
                shapes.append(dict(shared, label=labels.schema["box"], points=corners, shape_type="rectangle"))
            for index in np.flatnonzero(subject.labeled):
                name = labels.skeleton.names[index]
                shapes.append(dict(shared, label=name, points=[subject.xy[index].tolist()], shape_type="point"))
        picture = dict(imagePath=image.path.name, imageData=None, imageHeight=image.height, imageWidth=image.width)
        write_text(
            image.path.with_suffix(".json"),
            json.dumps(dict(version="5.0.0", flags={}, shapes=shapes, **picture), indent=2),
        )
