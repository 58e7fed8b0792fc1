"""CVAT's own XML 1.1, for images and for video: skeletons, named points and boxes."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ..data import Box, Labels, Problem, Skeleton
from ..errors import Fault, UserError
from .assemble import Draft, assemble, leaving_out
from .fields import Entry, number_of, numbers_of, text_of
from .files import MAX_TEXT_BYTES, PathLike, expecting, require_file, write_text
from .grouping import Mark, Marked, group_marks
from .locate import image_roots, locate_images

Shape = tuple[Element, Entry]
"""An element, and its attributes with those of its track."""


def read_cvat(path: Path, images: PathLike | None = None) -> Labels:
    root, problems, schema = _parsed(path), list[Problem](), Entry()
    shapes, sizes = _shapes_by_image(root, path, problems)
    marked = []
    for name, file in zip(shapes, locate_images(list(shapes), image_roots(path, images)), strict=True):
        marked.append(image := Marked(Draft(path, f"image {name}", file, stated_size=sizes.get(name))))
        for place, shape in enumerate(shapes[name], 1):
            with leaving_out(problems, path, f"image {name}, shape {place}"):
                image.marks += list(_marks(*shape, place, schema))
    declared = [(label.findtext("name") or "").strip() for label in root.iterfind("meta//labels/label")]
    names = group_marks(path, marked, problems, declared)
    with expecting("CVAT XML", path):
        skeleton = Skeleton.from_names(names, _links(root, names))
    if (labels := root.find("meta//labels")) is not None:
        schema["labels"] = ElementTree.canonicalize(ElementTree.tostring(labels), strip_text=True)
    return assemble(path, "cvat", skeleton, [image.draft for image in marked], problems, schema)


def _parsed(path: Path) -> Element:
    try:
        root = ElementTree.parse(require_file(path, MAX_TEXT_BYTES)).getroot()
    except ElementTree.ParseError as error:
        raise UserError(f"{path}, line {error.position[0]}: not valid XML. Correct it, or export it again.") from None
    except UserError:
        raise
    except (LookupError, ValueError):
        raise UserError(f"{path}, line 1: names an encoding that XML cannot have. Save it as UTF-8.") from None
    for element in root.iter():
        element.tag, element.attrib = element.tag.lower(), {key.lower(): text for key, text in element.items()}
    if root.tag != "annotations":
        raise UserError(f"{path}: starts with <{root.tag}>, not <annotations>. Export it as 'CVAT for images 1.1'.")
    return root


def _shapes_by_image(
    root: Element, path: Path, problems: list[Problem]
) -> tuple[dict[str, list[Shape]], dict[str, tuple[int, int]]]:
    shapes: dict[str, list[Shape]] = defaultdict(list)
    sizes = {}
    for place, image in enumerate(root.iterfind("image"), 1):
        with leaving_out(problems, path, f"image {place}"):
            name, size = (
                text_of(image.attrib, "name"),
                [int(number_of(image.attrib, side, 0)) for side in ("width", "height")],
            )
            shapes[name] += [(shape, shape.attrib) for shape in image if shape.tag != "tag"]
            if all(size):
                sizes[name] = size[0], size[1]
    for place, track in enumerate(root.iterfind("track"), 1):
        for shape in track:
            # CVAT fills the frames between those that were labelled with straight lines.
            if (
                any(part.get("keyframe", "1") == "1" and part.get("outside") != "1" for part in shape.iter("points"))
                or shape.tag == "box"
            ):
                with leaving_out(problems, path, f"track {place}"):
                    shapes[f"frame_{int(number_of(shape.attrib, 'frame')):06}.png"].append(
                        (shape, track.attrib | shape.attrib)
                    )
    return shapes, sizes


def _marks(shape: Element, attributes: Entry, place: int, schema: Entry) -> Iterator[Mark]:
    name, stated = text_of(attributes, "label").strip(), attributes.get("group_id", "0")
    group: Hashable = None if stated == "0" else stated
    if attributes.get("outside") == "1":
        return
    if shape.tag == "box":
        left, top, right, bottom = (number_of(attributes, key) for key in ("xtl", "ytl", "xbr", "ybr"))
        schema["box"] = name
        yield Mark(name, box=Box(left, top, right - left, bottom - top), group=group)
    elif shape.tag == "skeleton":
        schema["skeleton"] = name
        for point in shape.iterfind("points"):
            yield from _marks(point, point.attrib | dict(group_id=group or f"shape {place}"), place, schema)
    elif shape.tag == "points":
        xy = numbers_of(dict(points=re.split("[,;]", text_of(attributes, "points"))), "points")
        if len(xy) % 2:
            raise Fault(f"'points' has {len(xy)} numbers, where pairs of x and y are needed")
        visibility = 1 if attributes.get("occluded") == "1" else 2
        if len(xy) == 2:
            yield Mark(name, (xy[0], xy[1]), visibility, group=group)
        else:  # one subject's points, known by their order
            schema["series"] = name
            for index, (x, y) in enumerate(xy.reshape(-1, 2)):
                yield Mark(f"kp{index}", (x, y), visibility, group=group or f"shape {place}")
    else:
        raise Fault(f"'{name}' is a {shape.tag}, and only skeletons, points and boxes are read")


def _links(root: Element, names: list[str]) -> list[tuple[int, int]]:
    """From the drawing of the skeleton."""
    drawing = root.findtext("meta//labels/label/svg") or ""
    parts = [dict(re.findall(r'data-([\w-]+)="([^"]*)"', tag)) for tag in drawing.split("<")]
    nodes = {part.get("node-id"): names.index(part["label-name"]) for part in parts if part.get("label-name") in names}
    ends = [(part["node-from"], part.get("node-to")) for part in parts if "node-from" in part]
    return [(nodes[first], nodes[second]) for first, second in ends if first in nodes and second in nodes]


def write_cvat(labels: Labels, path: Path) -> None:
    """With the project's own kinds of shape, for images in ``images/`` beside the file."""
    root, schema = Element("annotations"), labels.schema
    SubElement(root, "version").text = "1.1"
    SubElement(SubElement(root, "meta"), "task").append(ElementTree.fromstring(schema.get("labels", "<labels/>")))
    for number, frame in enumerate(labels.images):
        image = SubElement(
            root, "image", id=str(number), name=frame.path.name, width=str(frame.width), height=str(frame.height)
        )
        for group, subject in enumerate(frame.instances, 1):
            shared = dict(group_id=str(group), occluded="0", source="auto", z_order="0")
            points = [f"{x:.2f},{y:.2f}" for x, y in subject.xy]
            if "box" in schema:
                corners = np.ravel(subject.usable_box(frame.size).corners)
                sides = {key: f"{side:.2f}" for key, side in zip(("xtl", "ytl", "xbr", "ybr"), corners, strict=True)}
                SubElement(image, "box", shared | sides, label=schema["box"])
            if "series" in schema:
                SubElement(image, "points", shared, label=schema["series"], points=";".join(points))
                continue
            owner = SubElement(image, "skeleton", shared, label=schema["skeleton"]) if "skeleton" in schema else image
            for name, point, is_labeled in zip(labels.skeleton.names, points, subject.labeled, strict=True):
                if is_labeled or owner is not image:
                    SubElement(owner, "points", shared, label=name, points=point, outside=str(int(not is_labeled)))
    ElementTree.indent(root)
    write_text(path, '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n")
