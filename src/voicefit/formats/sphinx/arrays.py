"""Sphinx's files of parameters."""

import math

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import require
from voicefit.formats.binary import Cursor, unsupported

_BYTE_ORDER = 0x11223344
_WEIGHT_STEP = 1024 * math.log(1.0001)  # of a packed weight
_LEAST_WEIGHT = 1e-7
EXPORT_MARK = b"adapted_by voicefit\n"


def _opened(data: bytes) -> Cursor:
    cursor = Cursor(data)
    require(cursor.until(b"endhdr\n").startswith(b"s3"), "it has no header")
    cursor.order = "<" if cursor.int32() == _BYTE_ORDER else ">"
    return cursor


def parse_array(data: bytes) -> Floats:
    """Of three axes: weights, transitions, or a projection."""
    cursor = _opened(data)
    shape = cursor.array("i4", 3).tolist()
    require(min(shape) > 0, "an array is empty")
    return cursor.array("f4", cursor.int32()).reshape(shape)


def parse_gaussians(data: bytes, name: object) -> Floats:
    """(pools, streams, pool size, dimensions in a stream)."""
    cursor = _opened(data)
    pools, streams, size = cursor.array("i4", 3).tolist()
    require(min(pools, streams, size) > 0, "it holds no Gaussians")
    if len(widths := set(cursor.array("i4", streams).tolist())) > 1:
        raise unsupported(name, "streams of unequal sizes")
    return cursor.array("f4", cursor.int32()).reshape(pools, streams, size, *widths)


def encode_array(values: Floats) -> bytes:
    """As `parse_array` or, with four axes, `parse_gaussians` reads it."""
    header = b"s3\nversion 1.0\n" + EXPORT_MARK
    header += b" " * (-(len(header) + 7) % 4) + b"endhdr\n"
    sizes = np.array([_BYTE_ORDER, *values.shape[:3], *values.shape[3:] * values.shape[1], values.size], "<i4")
    return header + sizes.tobytes() + values.astype("<f4").tobytes()


def parse_weights(data: bytes) -> Floats:
    """(streams, senones, pool size), from counts."""
    return normalised(np.maximum(normalised(parse_array(data).swapaxes(0, 1)), _LEAST_WEIGHT))


def normalised(rows: Floats) -> Floats:
    return rows / np.maximum(rows.sum(axis=-1, keepdims=True), 1e-30)


def parse_packed_weights(data: bytes, streams: int, senones: int, size: int) -> Floats:
    """The same, from a `sendump`: negated logarithms in a byte each, or in half a byte by way of a table."""
    cursor = Cursor(data, "<" if 0 < int.from_bytes(data[:4], "little") < 1000 else ">")
    lines = [cursor.take(length) for length in iter(cursor.int32, 0)]
    if b"cluster_bits 4\0" in lines:
        table = cursor.array("u1", 16)
        packed = cursor.array("u1", streams * size * ((senones + 1) // 2))
        steps = table[np.stack([packed & 15, packed >> 4], axis=1)].reshape(streams, size, -1)
    else:
        rows, columns = cursor.int32(), cursor.int32()
        steps = cursor.array("u1", streams * rows * columns).reshape(streams, rows, columns)
    return np.maximum(np.exp(np.float32(-_WEIGHT_STEP) * steps[:, :size, :senones].mT), _LEAST_WEIGHT)
