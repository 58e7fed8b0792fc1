from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from ..console import say
from ..data import Box
from ..errors import UserError
from ..formats.boxes import read_boxes
from ..formats.files import some_of
from ..formats.folders import recordings_in
from ..formats.images import image_size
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
            frames = [one for file, images in places.items() for one in read_boxes(file, images, min_score, listing)]
            boxed = [(frame.path, one.region(frame.size)) for frame in frames for one in frame.instances]
        elif data_root or data_prefix:
            found = recordings_in(folder)
            if videos := [path.name for path, kind in found if kind == "video"]:
                say(f"{folder}: passed over {len(videos)} videos, which only 'train' samples: {some_of(videos)}.")
            wholes = ((path, Box(0, 0, *_size_if_readable(path))) for path, kind in found if kind == "image")
            boxed = [(path, (*box.centre, box.width, box.height, 0)) for path, box in wholes]
        else:
            raise UserError("UnlabeledDataset needs an ann_file with boxes, or a folder of images as data_root")
        self.instances = Instances.unlabeled([str(path) for path, _ in boxed], [region for _, region in boxed])

    def __len__(self) -> int:
        return len(self.instances)


def _size_if_readable(path: Path) -> tuple[int, int]:
    try:
        return image_size(path)
    except UserError:
        return 1, 1  # named and skipped when its turn comes, like any other damaged image
