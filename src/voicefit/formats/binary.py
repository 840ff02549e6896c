"""Reading other tools' files without trusting a size that they state."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from voicefit.base.arrays import Records
from voicefit.base.errors import VoicefitError, require
from voicefit.base.files import reason

_MALFORMED = (ValueError, LookupError, TypeError, OverflowError, RecursionError, AttributeError, ArithmeticError)


@contextmanager
def parsing(name: object, what: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except _MALFORMED as error:
        raise VoicefitError(f"{name} is damaged, or is not {what} ({reason(error)[:200]}).") from error


def unsupported(name: object, feature: str) -> VoicefitError:
    return VoicefitError(f"{name} uses {feature}, which voicefit does not support.")


def as_array(data: bytes) -> Records:
    return np.frombuffer(data, np.uint8)


class Cursor:
    def __init__(self, data: bytes, order: str = "<") -> None:
        self.data, self.at, self.order = data, 0, order

    def take(self, count: int) -> bytes:
        require(0 <= count <= len(self.data) - self.at, "it ends too soon")
        self.at += count
        return self.data[self.at - count : self.at]

    def array(self, kind: Any, count: int) -> Records:
        dtype = np.dtype(kind)
        return np.frombuffer(self.take(int(count) * dtype.itemsize), dtype.newbyteorder(self.order)).astype(dtype)

    def int32(self) -> int:
        return int(self.array("i4", 1)[0])

    def until(self, mark: bytes) -> bytes:
        """What comes before the next `mark`, which is passed too."""
        require((end := self.data.find(mark, self.at)) >= 0, "it ends too soon")
        return self.take(end + len(mark) - self.at)[: -len(mark)]
