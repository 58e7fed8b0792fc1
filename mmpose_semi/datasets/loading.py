from collections.abc import Callable
from typing import Any

import numpy as np
from mmpose.datasets.transforms import LoadImage
from mmpose.registry import TRANSFORMS

from ..errors import UserError
from ..formats.images import read_image


@TRANSFORMS.register_module()
class LoadPicture(LoadImage):
    """mmpose's ``LoadImage``, but an image of more than 8 bits is scaled as it is in training.

    Args:
        bits: The depth expected of the data set.
        on_damage: Is told of an image that cannot be read, which then counts as blank and unlabelled.
    """

    def __init__(self, bits: int = 0, on_damage: Callable[[UserError], None] | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.bits, self.on_damage = bits, on_damage

    def transform(self, results: dict[str, Any]) -> dict[str, Any] | None:
        if "img" not in results:
            try:
                results["img"] = read_image(results["img_path"], self.bits)
            except UserError as error:
                if not self.on_damage:
                    raise
                self.on_damage(error)
                results.update(img=np.zeros((1, 1, 3), np.uint8), keypoints_visible=0 * results["keypoints_visible"])
        return super().transform(results)
