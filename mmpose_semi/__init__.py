"""Semi-supervised 2D pose estimation for mmpose. Importing the package registers its components."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .registration import register_with_mmpose

if TYPE_CHECKING:
    from .apis.check import check
    from .apis.demo import demo
    from .apis.evaluate import evaluate
    from .apis.export import export
    from .apis.load import load
    from .apis.predict import predict
    from .apis.suggest import suggest
    from .apis.train import train

__version__ = "0.3.0"
__all__ = ["check", "demo", "evaluate", "export", "load", "predict", "suggest", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".apis.{name}", __name__), name)


register_with_mmpose()
