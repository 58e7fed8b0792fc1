from pathlib import Path
from typing import Any

from ...errors import UserError


def sleap_io(path: Path) -> Any:
    try:
        import sleap_io
    except ImportError:
        raise UserError(f"{path}: needs one more package. Run: pip install sleap-io") from None
    return sleap_io
