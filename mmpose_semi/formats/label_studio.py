"""Label Studio's JSON export: keypoints and rectangles, in percent of the image."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from ..data import Box, Instance, Labels, Problem
from ..data.skeleton import Skeleton
from ..errors import UserError
from .assemble import Draft, assemble
from .files import SHAPE_ERRORS, PathLike, describe_fault, expecting
from .images import IMAGE_SUFFIXES
from .locate import image_roots, locate_images

Region = dict[str, Any]
Subject = tuple[dict[str, tuple[float, float]], Box | None]

_UPLOAD_PREFIX = re.compile(r"(^|/)[0-9a-f]{8}-(?=[^/]+$)")
_BOX_SLACK = 2  # percent of the image by which a point may miss its box


def read_label_studio(path: Path, tasks: list[dict[str, Any]], images: PathLike | None = None) -> Labels:
    problems: list[Problem] = []
    with expecting("Label Studio JSON", path):
        names = [_image_name(task["data"]) for task in tasks]
    roots = image_roots(path, images)
    # Label Studio puts a random prefix on uploads, which the user's own copies lack.
    originals = locate_images([_UPLOAD_PREFIX.sub(r"\1", name) for name in names], roots)
    read = []
    for row, (task, upload, original) in enumerate(zip(tasks, locate_images(names, roots), originals, strict=True), 1):
        image = original if original.is_file() and not upload.is_file() else upload
        draft = Draft(path, f"task {row}", image, relative=True)
        try:
            regions = _regions(task, draft, problems)
            read.append((draft, _subjects(regions)))
        except SHAPE_ERRORS as error:
            problems.append(draft.problem(f"{describe_fault(error)}; left out."))
    # The export does not list the keypoints, so the most complete subject sets their order.
    fullest_first = sorted((points for _, subjects in read for points, _ in subjects), key=len, reverse=True)
    keypoints = list(dict.fromkeys(name for points in fullest_first for name in points))
    if not keypoints:
        cause = f" First problem: {problems[0]}" if problems else ""
        raise UserError(f"{path}: no task has keypoint coordinates. Label with KeyPointLabels, export as JSON.{cause}")
    for draft, subjects in read:
        for points, box in subjects:
            values = np.array([(*points[name], 2) if name in points else (0, 0, 0) for name in keypoints], float)
            shares = box and Box(*(side / 100 for side in box))
            draft.instances.append(Instance(values / (100, 100, 1), shares))
    with expecting("Label Studio JSON", path):
        skeleton = Skeleton.from_names(keypoints)
    return assemble(path, "label_studio", skeleton, [draft for draft, _ in read], problems)


def _image_name(data: dict[str, Any]) -> str:
    pictures = (value for value in data.values() if Path(str(value)).suffix.lower() in IMAGE_SUFFIXES)
    address = data.get("image") or data.get("img") or next(pictures, None)
    if not address:
        raise ValueError("a task's data names no image")
    if not address.startswith("/data/") and "://" not in address:
        return address
    parts = urlsplit(address)
    return parse_qs(parts.query).get("d", [unquote(parts.path)])[0]


def _regions(task: dict[str, Any], draft: Draft, problems: list[Problem]) -> list[Region]:
    done = [entry for entry in task.get("annotations") or () if not entry.get("was_cancelled") and entry["result"]]
    if len(done) > 1:
        problems.append(draft.problem(f"annotated {len(done)} times; the last annotation is used."))
    regions = done[-1]["result"] if done else []
    for region in regions:
        if region.get("original_width"):
            draft.stated_size = (int(region["original_width"]), int(region["original_height"]))
    return regions


def _subjects(regions: list[Region]) -> list[Subject]:
    boxes = {i: region for i, region in enumerate(regions) if region["type"] in ("rectanglelabels", "rectangle")}
    points = {i: region for i, region in enumerate(regions) if region["type"] == "keypointlabels"}
    for owners in _groupings(regions, points, boxes):
        groups: dict[int | None, list[Region]] = {box: [] for box in boxes}
        for owner, point in zip(owners, points.values(), strict=True):
            groups.setdefault(owner, []).append(point["value"])
        subjects = [
            (
                {value["keypointlabels"][0].strip(): (float(value["x"]), float(value["y"])) for value in values},
                None if owner is None else _box(boxes[owner]),
            )
            for owner, values in groups.items()
        ]
        if sum(len(named) for named, _ in subjects) == len(points):
            return subjects
    raise ValueError("it is unclear which keypoints belong together (nest each subject's under its rectangle)")


def _groupings(
    regions: list[Region], points: dict[int, Region], boxes: dict[int, Region]
) -> Iterator[list[int | None]]:
    """Ways to give each point its box, the most certain first."""
    if len(boxes) < 2:
        yield [next(iter(boxes), None)] * len(points)
        return
    box_at = {box.get("id"): index for index, box in boxes.items() if box.get("id")}
    relations = [(region["from_id"], region["to_id"]) for region in regions if region["type"] == "relation"]
    related = {a: b for ends in relations for a, b in (ends, ends[::-1]) if b in box_at}
    stated = [box_at.get(point.get("parentID") or related.get(point.get("id"))) for point in points.values()]
    around = [[index for index, box in boxes.items() if _contains(box, point)] for point in points.values()]
    only = [inside[0] if len(inside) == 1 else None for inside in around]
    following = [min((box for box in boxes if box > point), default=None) for point in points]
    preceding = [max((box for box in boxes if box < point), default=None) for point in points]
    for guesses in (only, following, preceding):
        fitting = [guess if guess in inside else None for guess, inside in zip(guesses, around, strict=True)]
        owners = [guess if owner is None else owner for owner, guess in zip(stated, fitting, strict=True)]
        if None not in owners:
            yield owners


def _box(region: Region) -> Box | None:
    value = region["value"]
    if float(value.get("rotation") or 0):
        return None
    return Box(*(float(value[key]) for key in ("x", "y", "width", "height")))


def _contains(box: Region, point: Region) -> bool:
    return all(
        -_BOX_SLACK <= float(point["value"][axis]) - float(box["value"][axis]) <= float(box["value"][side]) + _BOX_SLACK
        for axis, side in (("x", "width"), ("y", "height"))
    )
