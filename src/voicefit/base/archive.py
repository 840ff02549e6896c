"""Dataclasses of arrays as one `.npz` file: a JSON header and plain arrays, never a pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, reason, replacing

FORMAT_VERSION = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, RuntimeError, ValueError, TypeError, LookupError)


def write_archive(path: PathLike, content: object, compressed: bool = True) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        _write(file, content, compressed)


def archive_size(content: object) -> int:
    _write(buffer := io.BytesIO(), content)
    return len(buffer.getvalue())


def _write(file: BinaryIO, content: object, compressed: bool = True) -> None:
    arrays: dict[str, Any] = {}
    header = json.dumps({"version": FORMAT_VERSION, "content": _encode(content, "content", arrays)})
    save = np.savez_compressed if compressed else np.savez
    save(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def read_archive(path: PathLike, types: Iterable[type]) -> object:
    """Rebuild what was written, from `types` alone. Each of them checks its own fields."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["version"] > FORMAT_VERSION:
                raise VoicefitError(f"{path} has format version {header['version']}.\nUpgrade voicefit to open it.")
            return _decode(header["content"], arrays, {kind.__name__: kind for kind in types})
    except OSError as error:
        raise VoicefitError(f"cannot read {path}: {reason(error)}.") from error
    except (*_DAMAGE, AttributeError) as error:
        raise VoicefitError(
            f"{path} is truncated, damaged, or not a voicefit model or profile ({reason(error)}).\n"
            "Copy it again from where it was made."
        ) from error


def digest(content: object) -> str:
    """A hash of `content`. Fields at their defaults are left out, so a release may add one and keep old hashes."""
    arrays: dict[str, Any] = {}
    sha = hashlib.sha256(json.dumps(_encode(content, "", arrays, defaults=False), sort_keys=True).encode())
    for name in sorted(arrays):
        sha.update(np.ascontiguousarray(arrays[name]).data)
    return sha.hexdigest()[:16]


def _encode(value: Any, name: str, arrays: dict[str, Any], defaults: bool = True) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}.{i}", arrays, defaults) for i, item in enumerate(value)]
    if isinstance(value, dict):
        return {"items": {key: _encode(item, f"{name}.{key}", arrays, defaults) for key, item in value.items()}}
    if is_dataclass(value):
        encoded = {"type": type(value).__name__}
        for field in fields(value):
            item = _encode(getattr(value, field.name), f"{name}.{field.name}", arrays, defaults)
            if defaults or item != field.default:
                encoded[field.name] = item
        return encoded
    return value


def _decode(value: Any, arrays: Any, types: dict[str, type]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, arrays, types) for item in value)
    if not isinstance(value, dict):
        return value
    if "type" in value:
        return types[value.pop("type")](**{key: _decode(item, arrays, types) for key, item in value.items()})
    if "items" in value:
        return {key: _decode(item, arrays, types) for key, item in value["items"].items()}
    return arrays[value["array"]]
