"""Registering imports torch, which takes seconds. So it waits until something imports the OpenMMLab stack."""

import os
import pickle
import sys
import tempfile
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_STACK = {"mmengine", "mmcv", "mmdet", "mmpose"}
# These import the stack themselves, and registering has to wait for their end: it imports them too.
_OWN = {f"{__package__}.{name}" for name in "compat codecs datasets transforms models evaluation engine".split()}  # noqa: SIM905


def register_with_mmpose() -> None:
    if _STACK & sys.modules.keys():
        import_module(".plugin", __package__)
    else:
        sys.meta_path.insert(0, _RegisterAfterImport())


class _RegisterAfterImport:
    """An import hook that runs once, when the first of the watched packages has been imported."""

    def find_spec(self, name: str, *arguments: Any) -> ModuleSpec | None:
        if name not in _STACK | _OWN:
            return None
        specs = (finder.find_spec(name, *arguments) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, specs), None)
        if spec is not None:
            run_module = spec.loader.exec_module

            def run_and_register(module: ModuleType) -> None:
                del spec.loader.exec_module
                if self in sys.meta_path:
                    sys.meta_path.remove(self)
                _import_yapf()
                run_module(module)
                import_module(".plugin", __package__)

            spec.loader.exec_module = run_and_register
        return spec


def _import_yapf() -> None:
    """mmengine needs it. Its cache files appear before they are whole, which breaks ranks that start together."""
    try:
        import_module("yapf")
    except (EOFError, pickle.UnpicklingError):
        from unittest.mock import patch

        with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, XDG_CACHE_HOME=empty):
            import_module("yapf")
