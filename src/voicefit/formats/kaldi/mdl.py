"""A `.mdl` file: the HMMs with their transition probabilities, and then a GMM for each pdf."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.base.arrays import Floats, offsets_of
from voicefit.base.errors import require
from voicefit.formats.binary import parsing, unsupported
from voicefit.formats.kaldi.tokens import BINARY_MARK, Tokens, encoded

Hmm = list[tuple[int, list[int]]]  # for each state, its pdf class and its successors
_MOST_HMM_STATES = 32
_OTHER_KINDS = {"<Nnet": "a neural model", "<SGMM": "a subspace model"}


@dataclass(frozen=True)
class Mdl:
    hmms: dict[int, Hmm]  # by phone, with no final state
    transitions: dict[tuple[int, int], Floats]  # by (phone, state): its successors' probabilities, averaged over pdfs
    lingering: Floats  # (pdfs, 2) the logs of its own odds of staying and of leaving, over those averages
    gmm: Gmm
    head: bytes  # all that comes before the GMMs

    def with_gmm(self, gmm: Gmm) -> bytes:
        binary = self.head.startswith(BINARY_MARK)
        linear, halves, constants = np.split(gmm.coefficients, [gmm.dim, 2 * gmm.dim], axis=1)
        parts = [self.head, encoded(binary, "<DIMENSION>", gmm.dim, "<NUMPDFS>", gmm.states)]
        for rows in map(slice, gmm.offsets[:-1], gmm.offsets[1:], strict=True):
            parts.append(encoded(binary, "<DiagGMM>", "<GCONSTS>", constants[rows, 0], "<WEIGHTS>", gmm.weights[rows]))
            parts.append(
                encoded(binary, "<MEANS_INVVARS>", linear[rows], "<INV_VARS>", -2 * halves[rows], "</DiagGMM>")
            )
        return b"".join(parts)


def parse_mdl(data: bytes, name: object) -> Mdl:
    with parsing(name, "a Kaldi GMM"):
        tokens = Tokens(data)
        _refuse_other_kinds(tokens, name)
        tokens.expect("<TransitionModel>", "<Topology>")
        hmms = _binary_hmms(tokens, name) if tokens.binary else _text_hmms(tokens, name)
        for hmm in hmms.values():
            reached = {target for _, targets in hmm for target in targets}
            emitting = all(kind >= 0 and targets for kind, targets in hmm)
            require(0 < len(hmm) <= _MOST_HMM_STATES and emitting and reached <= {*range(len(hmm) + 1)}, "a bad HMM")
        listed = _transitions(tokens, hmms)
        head = data[: tokens.at]
        _refuse_other_kinds(tokens, name)
        gmm, averages = _gmm(tokens), {key: np.mean([*rows.values()], axis=0) for key, rows in listed.items()}
        lingering = np.zeros((gmm.states, 2))
        for (phone, state), rows in listed.items():
            loops = np.equal(hmms[phone][state][1], state)
            for pdf, row in rows.items() if loops.any() else ():
                lingering[pdf] = [
                    np.log(row[each].sum() / averages[phone, state][each].sum()) for each in (loops, ~loops)
                ]
        return Mdl(hmms, averages, lingering, gmm, head)


def _refuse_other_kinds(tokens: Tokens, name: object) -> None:
    for start, kind in _OTHER_KINDS.items():
        if tokens.data[tokens.at : tokens.at + 20].lstrip().startswith(start.encode()):
            raise unsupported(name, kind)


def _binary_hmms(tokens: Tokens, name: object) -> dict[int, Hmm]:
    phones, entry_of, count = tokens.integers(), tokens.integers(), tokens.integer()
    if count == -1:
        raise unsupported(name, "the chain topology of a neural model")

    def state() -> tuple[int, list[int]]:
        return tokens.integer(), [(tokens.integer(), tokens.real())[0] for _ in range(tokens.integer())]

    entries = [[state() for _ in range(tokens.integer())][:-1] for _ in range(count)]
    tokens.expect("</Topology>")
    return {phone: entries[entry_of[phone]] for phone in phones}


def _text_hmms(tokens: Tokens, name: object) -> dict[int, Hmm]:
    hmms: dict[int, Hmm] = {}
    while not tokens.took("</Topology>"):
        tokens.expect("<TopologyEntry>", "<ForPhones>")
        phones, hmm = map(int, tokens.until(b"</ForPhones>").split()), Hmm()
        while not tokens.took("</TopologyEntry>"):
            tokens.expect("<State>", str(len(hmm)))
            if tokens.took("<ForwardPdfClass>"):
                raise unsupported(name, "the chain topology of a neural model")
            hmm.append((tokens.integer() if tokens.took("<PdfClass>") else -1, []))
            while tokens.took("<Transition>"):
                hmm[-1][1].append((tokens.integer(), tokens.real())[0])
            tokens.expect("</State>")
        hmms |= dict.fromkeys(phones, hmm[:-1])
    return hmms


def _transitions(tokens: Tokens, hmms: dict[int, Hmm]) -> dict[tuple[int, int], dict[int, Floats]]:
    tokens.expect("<Triples>")
    triples = [(tokens.integer(), tokens.integer(), tokens.integer()) for _ in range(tokens.integer())]
    tokens.expect("</Triples>", "<LogProbs>")
    probabilities, at, found = np.exp(tokens.vector()), 1, defaultdict[tuple[int, int], dict[int, Floats]](dict)
    tokens.expect("</LogProbs>", "</TransitionModel>")
    for phone, state, pdf in triples:
        found[phone, state][pdf] = probabilities[at : (at := at + len(hmms[phone][state][1]))]
    require(at == len(probabilities), "its transitions do not fit its HMMs")
    return found


def _gmm(tokens: Tokens) -> Gmm:
    def field(name: str, read: Callable[[], Any]) -> Any:
        tokens.expect(name)
        return read()

    field("<DIMENSION>", tokens.integer)
    states = []
    for _ in range(field("<NUMPDFS>", tokens.integer)):
        tokens.expect("<DiagGMM>")
        if tokens.took("<GCONSTS>"):
            tokens.vector()
        states.append(
            (field("<WEIGHTS>", tokens.vector), *(field(n, tokens.matrix) for n in ("<MEANS_INVVARS>", "<INV_VARS>")))
        )
        tokens.expect("</DiagGMM>")
    weights, linear, precisions = map(np.concatenate, zip(*states, strict=True))
    arrays = np.maximum(weights, 1e-30), linear / precisions, 1 / precisions
    return Gmm(offsets_of([len(state[0]) for state in states]), *(array.astype(np.float32) for array in arrays))
