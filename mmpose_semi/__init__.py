"""Semi-supervised 2D pose estimation for mmpose. Importing the package registers its components."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .apis.check import check
    from .apis.demo import demo
    from .apis.export import export
    from .apis.predict import predict
    from .apis.suggest import suggest
    from .apis.train import train

__version__ = "0.2.0"
__all__ = ["check", "demo", "export", "predict", "suggest", "train"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name != "check":
        import_module(".plugin", __name__)
    return getattr(import_module(f".apis.{name}", __name__), name)


def _is_own_command() -> bool:
    program = sys.argv[0] if sys.argv else ""
    return Path(program).stem == "mmpose-semi" or (program == "-m" and sys.orig_argv[-len(sys.argv)] == __name__)


# Registering imports torch, which takes seconds: our commands do it only once they need a network.
if not _is_own_command():
    from . import plugin  # noqa: F401
