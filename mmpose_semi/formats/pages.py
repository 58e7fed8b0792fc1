"""Self-contained HTML pages. Each extends ``page.html``."""

import base64
from typing import Any

import cv2
import jinja2
import numpy as np

from .files import PathLike, write_text


def write_page(path: PathLike, template: str, **values: Any) -> None:
    """``template`` is a path below this package."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader("mmpose_semi", "."), autoescape=True)
    write_text(path, pages.get_template(template).render(values))


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def picture_url(pixels: np.ndarray) -> str:
    return data_url("image/jpeg", cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes())
