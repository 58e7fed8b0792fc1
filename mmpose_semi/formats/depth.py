"""Pixels of more than 8 bits. Cameras store 10, 12 or 14 in 16, and keeping the top 8 of those would leave black."""

from collections.abc import Iterable

import numpy as np

SAMPLED = 64
"""So many pictures of a recording show its depth."""
_DEPTHS = (8, 10, 12, 14, 16, 24, 32)
_DIMMEST = 4
"""A recording that lacks this many of the expected bits is not dark, but from another camera."""


def bits_used(pictures: Iterable[np.ndarray]) -> int:
    """The fewest that hold all of a recording's pictures, or 0 if they have 8 or are shares from 0 to 1."""
    bits = 0
    for pixels in pictures:
        top = float(np.nanmax(pixels, initial=0))
        if pixels.dtype.itemsize == 1 or (pixels.dtype.kind == "f" and top < 2):
            break
        few = pixels[::7, ::7]
        # 8 bits that were stretched to 16 are multiples of 256 or 257, however dark.
        widened = pixels.dtype == np.uint16 and top >= 2**12 and not ((few % 257).any() and (few % 256).any())
        bits = max(bits, 16 if widened else next((depth for depth in _DEPTHS if top < 2**depth), _DEPTHS[-1]))
    return bits


def to_8_bits(pixels: np.ndarray, recording: int, expected: int) -> np.ndarray:
    """Scaled by the bits that its ``recording`` uses, or by those ``expected`` of its data set if it is merely dark."""
    if pixels.dtype == np.uint8:
        return pixels
    bits = max(recording, bits_used([pixels]))
    if bits > expected - _DIMMEST:
        bits = max(bits, expected)
    if pixels.dtype == np.uint16:
        return (pixels >> max(bits - 8, 0)).astype(np.uint8)
    scaled = pixels / 2 ** (bits - 8) if bits else np.round(255.0 * pixels)
    return np.nan_to_num(scaled).clip(0, 255).astype(np.uint8)
