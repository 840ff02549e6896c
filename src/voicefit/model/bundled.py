"""Where the bundled models are."""

import os
from pathlib import Path

from voicefit.base.files import PathLike

DATA = Path(__file__).parent.parent / "data"
_NAMES = ("en-us", "en-neural")


def model_path(path: PathLike | None) -> Path:
    name = "en-us" if path is None else os.fspath(path)
    return DATA / f"{name}.model" if name in _NAMES and not (path and Path(path).is_file()) else Path(name)
