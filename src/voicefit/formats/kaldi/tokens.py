"""Kaldi's tokens, numbers and matrices, in binary or text."""

import re
import struct

import numpy as np

from voicefit.base.arrays import Floats
from voicefit.base.errors import require
from voicefit.formats.binary import Cursor

_TOKEN = re.compile(rb"\s*(\S{1,100})\s?")
BINARY_MARK = b"\0B"


class Tokens(Cursor):
    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.binary = data.startswith(BINARY_MARK)
        self.at = len(BINARY_MARK) * self.binary

    def token(self) -> str:
        if not (match := _TOKEN.match(self.data, self.at)):
            raise ValueError("it ends too soon")
        self.at = match.end()
        return match[1].decode("ascii", "replace")

    def took(self, token: str) -> bool:
        before = self.at
        if not (found := self.token() == token):
            self.at = before
        return found

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            require((found := self.token()) == token, f"{found[:30]!a} stands where {token} should")

    def integer(self) -> int:
        if not self.binary:
            return int(self.token())
        require(self.take(1) in (b"\x04", b"\xfc"), "an integer has the wrong size")
        return self.int32()

    def real(self) -> float:
        return float(self.array(f"f{self.take(1)[0]}", 1)[0] if self.binary else self.token())

    def integers(self) -> list[int]:
        return (self.array("i4", self.integer()) if self.binary else self._bracketed()[0].astype(int)).tolist()

    def vector(self) -> Floats:
        if not self.binary:
            return self._bracketed().ravel()
        return self.array({"FV": "f4", "DV": "f8"}[self.token()], self.integer()).astype(np.float64)

    def matrix(self) -> Floats:
        if not self.binary:
            return self._bracketed()
        kind, rows, columns = {"FM": "f4", "DM": "f8"}[self.token()], self.integer(), self.integer()
        require(rows > 0 and columns > 0, "a matrix is empty")
        return self.array(kind, rows * columns).reshape(rows, columns).astype(np.float64)

    def _bracketed(self) -> Floats:
        self.expect("[")
        return np.array([row.split() for row in self.until(b"]").strip().split(b"\n")], np.float64)


def encoded(binary: bool, *items: str | int | Floats) -> bytes:
    def one(item: str | int | Floats) -> bytes:
        if isinstance(item, str) or (isinstance(item, int) and not binary):
            return f"{item} ".encode()
        if isinstance(item, int):
            return struct.pack("<bi", 4, item)
        if binary:
            return encoded(binary, "FV" if item.ndim == 1 else "FM", *item.shape) + item.astype("<f4").tobytes()
        rows = (" ".join(f"{value:.9g}" for value in row) for row in np.atleast_2d(item).tolist())
        return "[ {} ]\n".format("\n".join(rows)).encode()

    return b"".join(map(one, items))
