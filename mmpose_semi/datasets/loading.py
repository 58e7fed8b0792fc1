from typing import Any

from mmpose.datasets.transforms import LoadImage
from mmpose.registry import TRANSFORMS

from ..formats.images import read_image


@TRANSFORMS.register_module()
class LoadPicture(LoadImage):
    """mmpose's ``LoadImage``, but an image of more than 8 bits is scaled as it is in training.

    Args:
        bits: The depth expected of the data set.
    """

    def __init__(self, bits: int = 0, **options: Any) -> None:
        super().__init__(**options)
        self.bits = bits

    def transform(self, results: dict[str, Any]) -> dict[str, Any] | None:
        if "img" not in results:
            results["img"] = read_image(results["img_path"], self.bits)
        return super().transform(results)
