"""A trained model, and the steps from a source to its keypoints."""

from .. import compat  # noqa: F401
from .locators import Locator
from .model import Model

__all__ = ["Locator", "Model"]
