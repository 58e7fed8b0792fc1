"""Writing YOLO pose data sets."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...data import Labels
from ..files import write_text


def write_yolo(labels: Labels, path: Path) -> None:
    """Write the settings to `path` and a text file for each image, which lie in `images/<split>/` beside it."""
    split, schema = labels.images[0].path.parent.name, labels.schema
    width = schema.get("width", 3)
    for image in labels.images:
        size, lines = np.array([image.width, image.height]), []
        for instance in image.instances:
            corner, extent = np.reshape(instance.usable_box(image.size), (2, 2)) / size
            # Ultralytics discards an image with any coordinate beyond its edge.
            low, high = corner.clip(0, 1), (corner + extent).clip(0, 1)
            words = [str(schema.get("class", 0)), *(f"{number:.6f}" for number in (*(low + high) / 2, *(high - low)))]
            for (x, y), v in zip((instance.keypoints[:, :2] / size).clip(0, 1), instance.keypoints[:, 2], strict=True):
                words += [f"{x:.6f}", f"{y:.6f}", f"{v:.0f}"][:width]
            lines.append(" ".join(words) + "\n")
        write_text(path.parent / "labels" / split / f"{image.path.stem}.txt", "".join(lines))
    skeleton = labels.skeleton
    settings: dict[str, Any] = dict(
        train=f"images/{split}", val=f"images/{split}", kpt_shape=[len(skeleton.names), width]
    )
    if schema.get("flip_idx") or skeleton.mirror:
        settings["flip_idx"] = [int(float(index)) for index in schema.get("flip_idx", skeleton.flip_indices)]
    classes = range(schema.get("class", 0) + 1)
    settings["names"] = _by_class(schema.get("names", ["subject"] * len(classes)))
    settings["kpt_names"] = (
        _by_class(schema["kpt_names"])
        if isinstance(schema.get("kpt_names"), dict)
        else {kind: list(skeleton.names) for kind in settings["names"]}
    )
    write_text(path, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None))


def _by_class(values: Any) -> dict[int | str, Any]:
    """Settings are read as text, and Ultralytics wants its classes as numbers."""
    if isinstance(values, dict):
        return {int(kind) if str(kind).isdecimal() else kind: value for kind, value in values.items()}
    return dict(enumerate(values if isinstance(values, list) else [values]))
