"""The model definition: each triphone's senones, in binary or text."""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.topology import FIRST, LAST, POSITIONS
from voicefit.base.arrays import Flags, Ints, are_indices
from voicefit.base.errors import require
from voicefit.formats.binary import Cursor

_PHONE = np.dtype([("sequence", "i4"), ("matrix", "i4"), ("context", "u1", 4)])
_POSITIONS = "ibes"  # in our own order
_MOST_PHONES, _MOST_HMM_STATES = 160, 8


@dataclass(frozen=True)
class Mdef:
    """The plain phones come first, and then the triphones."""

    names: list[str]
    fillers: Flags
    matrices: Ints  # of transitions, for each plain phone
    contexts: Ints  # (triphones, 4): left, phone, right, position
    senones: Ints  # (phones and triphones, HMM states)
    count: int  # of senones

    def __post_init__(self) -> None:
        sized = len(self.names) <= _MOST_PHONES and 0 < self.senones.shape[1] <= _MOST_HMM_STATES
        known = are_indices(self.contexts[:, :3], len(self.names)) and are_indices(self.senones, self.count)
        require(sized and known, "its phones are too many, or out of range")

    def table(self, silence: int) -> Ints:
        """A context that is not listed takes another position, then silence at a word's edge, then the plain phone."""
        size = len(self.names)
        left, phone, right, position = np.indices((size, size, size, POSITIONS), np.int16, sparse=True)
        listed = np.full((size, size, size, POSITIONS), -1, np.int32)
        listed[tuple(self.contexts.T)] = size + np.arange(len(self.contexts))
        heard = np.where(self.fillers, silence, np.arange(size))
        found = listed = listed[heard][:, :, heard]
        for other in range(POSITIONS):
            found = np.where(found < 0, listed[..., other, None], found)
        edges = [np.where(position & edge, silence, side) for edge, side in ((FIRST, left), (LAST, right))]
        found = np.where(found < 0, found[edges[0], phone, edges[1], position], found)
        return self.senones.astype(np.int32)[np.where(found < 0, phone, found)]


def parse_mdef(data: bytes) -> Mdef:
    return _binary(data) if data[:4] in (b"BMDF", b"FDMB") else _text(data.decode())


def _binary(data: bytes) -> Mdef:
    cursor = Cursor(data, "<" if data.startswith(b"BMDF") else ">")
    cursor.take(int(cursor.array("i4", 3)[2]))
    plain, phones, width, _, count, _, _, _, nodes, _ = cursor.array("i4", 10).tolist()
    start, names = cursor.at, [cursor.until(b"\0").decode() for _ in range(plain)]
    cursor.take((start - cursor.at) % 4 + 8 * nodes)
    entries = cursor.array(_PHONE, phones)
    require(width > 0, "its HMMs differ in length")
    sequences = cursor.array("u2", cursor.int32()).reshape(-1, width).astype(np.int32)
    contexts = entries["context"][plain:, [2, 1, 3, 0]].astype(np.int32)
    own = entries[:plain]
    return Mdef(names, own["context"][:, 0] > 0, own["matrix"], contexts, sequences[entries["sequence"]], count)


def _text(text: str) -> Mdef:
    rows = [row for row in map(str.split, text.splitlines()) if row and not row[0].startswith("#")]
    require(rows[0] == ["0.3"], "it is not of version 0.3")
    sizes, rows = {name: int(number) for number, name in rows[1:7]}, rows[7:]
    require(len(rows) == sizes["n_base"] + sizes["n_tri"], "it is cut short")
    plain, triphones = rows[: sizes["n_base"]], rows[sizes["n_base"] :]
    numbers = {row[0]: number for number, row in enumerate(plain)}
    contexts = [(numbers[row[1]], numbers[row[0]], numbers[row[2]], _POSITIONS.index(row[3])) for row in triphones]
    return Mdef(
        list(numbers),
        np.array([row[4] == "filler" for row in plain]),
        np.array([row[5] for row in plain], int),
        np.array(contexts, int).reshape(-1, 4),
        np.array([row[6:-1] for row in rows], int),
        sizes["n_tied_state"],
    )
