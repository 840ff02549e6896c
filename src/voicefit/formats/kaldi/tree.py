"""Kaldi's `tree`, as a tree for each phone and HMM state."""

from typing import cast

import numpy as np

from voicefit.acoustic.context import LEFT, RIGHT, ContextTree
from voicefit.acoustic.topology import POSITIONS
from voicefit.base.errors import require
from voicefit.formats.binary import parsing, unsupported
from voicefit.formats.kaldi.tokens import Tokens

# A pdf, nothing, or (key, children by value, the child for any other value).
Event = int | None | tuple[int, dict[int, "Event"], "Event"]
_PDF_CLASS = -1
_MOST_QUESTIONS = 1_000_000


def parse_tree(data: bytes, name: object, phones: list[int], classes: list[list[int]]) -> ContextTree:
    """`phones` has Kaldi's number for each of ours, and `classes` the pdf class of each of its states."""
    with parsing(name, "a Kaldi tree"):
        tokens = Tokens(data)
        tokens.expect("ContextDependency")
        width, centre = tokens.integer(), tokens.integer()
        if centre > 1 or width - centre > 2:
            raise unsupported(name, f"a context of {width} phones")
        tokens.expect("ToPdf")
        root = _event(tokens)
        builder = _Builder(phones, {centre - 1: LEFT, centre + 1: RIGHT} if centre else {1: RIGHT})
        roots = np.zeros((len(phones), max(map(len, classes))), np.int32)
        for row, phone, kinds in zip(roots, phones, classes, strict=True):
            own = [builder.add(root, {centre: phone, _PDF_CLASS: kind}) for kind in kinds]
            row[:] = own + own[-1:] * (len(row) - len(own))
        answers = np.array(builder.answers, bool).reshape(-1, len(phones))
        return ContextTree(
            roots,
            np.array(builder.columns, np.int32),
            np.pad(answers, ((0, 0), (0, max(0, POSITIONS - len(phones))))),
            np.array(builder.children, np.int32).reshape(-1, 2),
        )


def _event(tokens: Tokens) -> Event:
    kind = tokens.token()
    if kind in ("NULL", "CE"):
        return tokens.integer() if kind == "CE" else None
    require(kind in ("SE", "TE"), "a node is of no known kind")
    key = tokens.integer()
    if kind == "TE":
        size = tokens.integer()
        tokens.expect("(")
        children = {value: _event(tokens) for value in range(size)}
        tokens.expect(")")
        return key, children, None
    values = tokens.integers()
    tokens.expect("{")
    yes, no = _event(tokens), _event(tokens)
    tokens.expect("}")
    return key, dict.fromkeys(values, yes), no


class _Builder:
    def __init__(self, phones: list[int], keys: dict[int, int]) -> None:
        self.phones, self.keys = phones, keys
        self.columns: list[int] = []
        self.answers: list[list[bool]] = []
        self.children: list[list[int]] = []

    def add(self, event: Event, known: dict[int, int]) -> int:
        while isinstance(event, tuple) and event[0] in known:
            event = event[1].get(known[event[0]], event[2])
        if not isinstance(event, tuple):
            require(event is not None and event >= 0, "a phone has no pdf; check the phone table")
            return ~cast(int, event)
        key, children, other = event
        if (first := next((children[phone] for phone in self.phones if phone in children), None)) is None:
            return self.add(other, known)
        rest = {phone: children[phone] for phone in self.phones if children.get(phone, first) is not first}
        if not rest and other is None:
            return self.add(first, known)
        require((number := len(self.columns)) < _MOST_QUESTIONS, "it is too large")
        self.columns.append(self.keys[key])
        self.answers.append([children.get(phone) is first for phone in self.phones])
        self.children.append([])
        self.children[number] = [self.add((key, rest, other), known), self.add(first, known)]
        return number
