"""Finding an encoder's files, in a folder or on the Hugging Face hub."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import VoicefitError
from voicefit.base.files import read_text

log = logging.getLogger(__name__)

_CONFIG, _WEIGHTS = "config.json", "model.safetensors"


def extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise VoicefitError(f"a neural front end needs {module}.\nInstall voicefit[neural].") from error


@dataclass(frozen=True)
class Weights:
    name: str
    config: dict[str, Any]
    path: Path

    @classmethod
    def find(cls, name: str) -> Weights:
        try:
            config = json.loads(read_text(_file(name, _CONFIG)))
            kind = config["model_type"], config["hidden_act"], config["feat_extract_activation"]
            adapted = config.get("adapter_attn_dim")
        except (ValueError, LookupError, TypeError) as error:
            raise VoicefitError(f"the {_CONFIG} of {name} is not that of a wav2vec 2.0 encoder.") from error
        if kind != ("wav2vec2", "gelu", "gelu") or adapted:
            raise VoicefitError(f"{name} is not a plain wav2vec 2.0 encoder, with GELU and no language adapters.")
        return cls(name, config, _file(name, _WEIGHTS))

    def digest(self) -> str:
        facts = self.path.stat()
        return _file_digest(self.path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)

    @contextmanager
    def tensors(self) -> Iterator[Callable[[str], Floats | None]]:
        """Gives each by its name in a bare encoder, or None."""
        safetensors = extra("safetensors")
        try:
            with safetensors.safe_open(self.path, "np") as file:
                keys = {key.removeprefix("wav2vec2."): key for key in file.keys()}  # noqa: SIM118 (not a dict)
                yield lambda name: file.get_tensor(keys[name]).astype(np.float32) if name in keys else None
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
            raise VoicefitError(f"the weights of {self.name} are damaged, or not an encoder's ({error}).") from error


@cache
def _file_digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _file(name: str, file: str) -> Path:
    if Path(name).is_dir() or Path(name).is_absolute():
        if not Path(name, file).is_file():
            raise VoicefitError(f"{name} has no {file}.\nWeights are read from safetensors, and never from a pickle.")
        return Path(name, file)
    hub = extra("huggingface_hub")
    try:
        if isinstance(found := hub.try_to_load_from_cache(name, file), str):
            return Path(found)
        log.info("downloading %s of %s, once", file, name)
        return Path(hub.hf_hub_download(name, file))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise VoicefitError(
            f"cannot get {file} of the encoder {name} ({type(error).__name__}).\n"
            f"Go online once, or put its {_CONFIG} and {_WEIGHTS} in a folder and give that to --encoder."
        ) from error


def place_of(name: str) -> str:
    """A folder in full, so that it is found from anywhere; or else a name on the hub."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name
