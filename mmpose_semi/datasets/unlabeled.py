from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from ..errors import UserError
from ..formats.boxes import read_boxes
from ..formats.images import image_size, list_images
from .instances import Instances


@DATASETS.register_module()
class UnlabeledDataset:
    """Instances without labels: the boxes of a file, or else every image of a folder as a whole frame.

    Args:
        ann_file: COCO JSON with upright or rotated boxes, or COCO detection results. Keypoints are ignored.
            A folder stands for each ``NAME.json`` in it, with its images in the subfolder ``NAME``, as in CEPDOF.
        data_prefix: ``dict(img=folder)``. Like ``ann_file``, it is relative to ``data_root``.
        image_list: A COCO file that names the images of detection results.
        min_score: Leave out boxes that score lower.
        pipeline: The easy view. Without one, the labelled stream's is used.
    """

    def __init__(
        self,
        ann_file: str | None = None,
        data_root: str = "",
        data_prefix: dict[str, str] | None = None,
        image_list: str | None = None,
        min_score: float = 0.0,
        pipeline: Sequence[dict[str, Any]] = (),
    ) -> None:
        folder = Path(data_root, data_prefix["img"] if data_prefix else "")
        if ann_file:
            listing = Path(data_root, image_list) if image_list else None
            source = Path(data_root, ann_file)
            files = {file: folder / file.stem for file in sorted(source.glob("*.json"))} if source.is_dir() else None
            places = {source: folder if data_prefix else None} if files is None else files
            boxes = [box for file, images in places.items() for box in read_boxes(file, images, min_score, listing)]
            paths, shapes = [box.image for box in boxes], [(*box.clipped, box.angle) for box in boxes]
        elif data_root or data_prefix:
            paths = list_images(folder)
            shapes = [(0, 0, *_size_if_readable(path), 0) for path in paths]
        else:
            raise UserError("UnlabeledDataset needs an ann_file with boxes, or a folder of images as data_root")
        centred = [(x + width / 2, y + height / 2, width, height, angle) for x, y, width, height, angle in shapes]
        self.instances = Instances.unlabeled(list(map(str, paths)), centred)

    def __len__(self) -> int:
        return len(self.instances)


def _size_if_readable(path: Path) -> tuple[int, int]:
    try:
        return image_size(path)
    except UserError:
        return 1, 1  # named and skipped when its turn comes, like any other damaged image
