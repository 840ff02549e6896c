"""Dataclasses of arrays as one `.npz` file: a JSON header and plain arrays, never a pickle."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from pathlib import Path
from tokenize import TokenError
from types import UnionType
from typing import Any, BinaryIO, Literal, Union, get_args, get_origin

import numpy as np

from voicefit.base.arrays import Records
from voicefit.base.errors import VoicefitError, require
from voicefit.base.files import PathLike, reason, replacing

FORMAT_VERSION = 1
_FREE_BYTES, _MOST_GROWTH = 64 << 20, 50
_LARGE_BYTES, _SAMPLE, _WORTHWHILE = 1 << 19, 1 << 14, 0.75
_UNPACKERS = 2  # threads; inflating is most of the time that a model takes to open
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    MemoryError,
    RuntimeError,
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    SyntaxError,
    TokenError,
)


def write_archive(path: PathLike, content: object, compressed: bool = True) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        _write(file, content, compressed)


def archive_size(content: object) -> int:
    _write(buffer := io.BytesIO(), content)
    return len(buffer.getvalue())


def _write(file: BinaryIO, content: object, compressed: bool = True) -> None:
    arrays: dict[str, Any] = {}
    header = json.dumps({"version": FORMAT_VERSION, "content": _encode(content, "content", arrays)})
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in ({"header": np.frombuffer(header.encode(), np.uint8)} | arrays).items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED if compressed and _shrinks(array) else zipfile.ZIP_STORED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _shrinks(array: Records) -> bool:
    """Judged by a sample. Packing a large array of noisy numbers saves a tenth, and makes opening it far slower."""
    if array.nbytes < _LARGE_BYTES:
        return True
    sample = array.ravel()[array.size // 2 :][:_SAMPLE].tobytes()
    return len(zlib.compress(sample)) < _WORTHWHILE * len(sample)


def read_archive(path: PathLike, types: Iterable[type], records: bool = False) -> object:
    """Rebuild what was written, from `types` alone. Each checks its own fields. `records` allows structured arrays."""
    kinds = "fiubV" if records else "fiub"
    try:
        with zipfile.ZipFile(path) as archive, ThreadPoolExecutor(_UNPACKERS) as pool:
            most = _FREE_BYTES + _MOST_GROWTH * Path(path).stat().st_size
            require(sum(entry.file_size for entry in archive.infolist()) <= most, "it would unpack to far too much")
            arrays = {entry.filename: pool.submit(_read_array, archive, entry, kinds) for entry in archive.infolist()}
            header = json.loads(arrays["header.npy"].result().tobytes())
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


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, kinds: str) -> Records:
    with archive.open(entry) as file:
        require(np.lib.format.read_magic(file) == (1, 0), "an array is of an unknown version")
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        is_plain = dtype.kind in kinds and dtype.isnative and (dtype.names or dtype.itemsize <= 8)
        require(bool(is_plain), "an array is not of plain numbers")
        require(
            math.prod(shape) * dtype.itemsize == entry.file_size - file.tell(), "an array is not of its stated size"
        )
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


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
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, arrays: Any, types: dict[str, type]) -> Any:
    if isinstance(value, list):
        return tuple(item if type(item) is str else _decode(item, arrays, types) for item in value)
    if not isinstance(value, dict):
        return value
    if "type" in value:
        kind = types[value.pop("type")]
        given = {key: _decode(item, arrays, types) for key, item in value.items()}
        for field in fields(kind):
            require(
                field.name not in given or _is_of(given[field.name], field.type), f"{field.name} is of a wrong type"
            )
        return kind(**given)
    if "items" in value:
        return {key: _decode(item, arrays, types) for key, item in value["items"].items()}
    return arrays[f"{value['array']}.npy"].result()


def _is_of(value: Any, hint: Any) -> bool:
    if type(value) is hint and hint is not float:
        return True
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_is_of(value, part) for part in parts)
    if origin is Literal:
        return isinstance(value, str) and value in parts
    if origin is tuple and isinstance(value, tuple):
        if parts[-1] is ...:
            return all(type(item) is str is parts[0] or _is_of(item, parts[0]) for item in value)
        return len(value) == len(parts) and all(map(_is_of, value, parts, strict=True))
    if origin is dict and isinstance(value, dict):
        return all(_is_of(item, parts[1]) for item in value.values())
    if hint is float:
        return isinstance(value, int | float) and math.isfinite(value)
    return isinstance(value, hint if origin is None else origin if isinstance(origin, type) else np.ndarray)
