import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from mmengine.dataset import BaseDataset
from mmpose.datasets.datasets.base import BaseCocoStyleDataset

from ..data.box import crop_matrices
from ..errors import UserError
from ..structures import Framing


@dataclass(frozen=True)
class Instances:
    """Boxed subjects as arrays, in image pixels.

    Attributes:
        paths: ``(N,)``.
        boxes: ``(N, 5)``: centre, width, height, and degrees clockwise.
        keypoints: ``(N, K, 3)``: position and weight. K is 0 without labels.
    """

    paths: np.ndarray
    boxes: np.ndarray
    keypoints: np.ndarray

    @classmethod
    def unlabeled(cls, paths: list[str], boxes: Sequence[tuple[float, ...]] | np.ndarray) -> "Instances":
        return cls(np.array(paths, object), np.array(boxes, np.float32).reshape(-1, 5), np.zeros((len(paths), 0, 3)))

    @classmethod
    def placeholders(cls, count: int, keypoints: int) -> "Instances":
        """For a data set that says only at each draw which instance it gives."""
        return cls(
            np.full(count, "", object), np.ones((count, 5), np.float32), np.zeros((count, keypoints, 3), np.float32)
        )

    @classmethod
    def from_mmpose(cls, dataset: BaseDataset) -> "Instances":
        """From a dataset built with ``serialize_data=False``."""
        if not isinstance(dataset, BaseCocoStyleDataset) or dataset.data_mode != "topdown":
            raise UserError(f"a stream must be a 2D mmpose dataset with data_mode='topdown': {type(dataset).__name__}")
        paths, boxes, keypoints = [], [], []
        for row in dataset.data_list:  # get_data_info would deep-copy each row, and the skeleton with it
            left, top, right, bottom = row["bbox"][0]
            paths.append(row["img_path"])
            boxes.append(((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 0))
            keypoints.append(np.column_stack([row["keypoints"][0], row["keypoints_visible"][0] >= 0.5]))
        expected = dataset.metainfo["num_keypoints"]
        if wrong := {len(points) for points in keypoints} - {expected}:
            raise UserError(
                f"{dataset.ann_file} has {wrong.pop()} keypoints an instance, but the metainfo of "
                f"{type(dataset).__name__} has {expected}: use type='KeypointDataset', which takes the file's own"
            )
        labels = np.array(keypoints, np.float32).reshape(-1, expected, 3)
        return replace(cls.unlabeled(paths, boxes), keypoints=np.where(labels[..., 2:] > 0, labels, 0))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: np.ndarray) -> "Instances":
        return Instances(*(getattr(self, field.name)[rows] for field in fields(self)))

    def labels_from(self, truth: "Instances") -> np.ndarray:
        """For each instance, the keypoints of the one in ``truth`` with the same image and box, else zeros."""
        rows_of = defaultdict(list)
        for row, path in enumerate(truth.paths):
            rows_of[os.path.normpath(path)].append(row)
        keypoints = np.zeros((len(self), *truth.keypoints.shape[1:]), np.float32)
        for row, (path, box) in enumerate(zip(self.paths, self.boxes, strict=True)):
            if rows := rows_of.get(os.path.normpath(path)):
                gaps = np.abs(truth.boxes[rows, :2] - box[:2]).max(1)
                if gaps.min() < 0.25 * box[2:4].max():
                    keypoints[row] = truth.keypoints[rows[gaps.argmin()]]
        return keypoints

    def to_canvas(self, framing: Framing, padding: float) -> np.ndarray:
        """``(N, 2, 3)``: from each image to its canvas."""
        return crop_matrices(self.boxes, framing.input_size, padding, [framing.side / 2] * 2, framing.density)

    def digests(self) -> dict[str, str]:
        """Fingerprints that stay the same when the data only moves to another folder."""
        names = "\0".join(map(os.path.basename, self.paths)).encode(errors="surrogateescape")
        sizes = np.array([os.path.getsize(path) if os.path.exists(path) else -1 for path in self.paths])
        contents = {"images": names, "boxes": self.boxes.tobytes(), "keypoints": self.keypoints.tobytes()}
        contents["image files"] = sizes.tobytes()
        return {name: hashlib.sha256(content).hexdigest()[:16] for name, content in contents.items()}
