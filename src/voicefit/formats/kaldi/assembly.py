"""Joining Kaldi's files into a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from voicefit.acoustic.context import ContextTree
from voicefit.acoustic.topology import FIRST, NOISE, NOISE_LABEL, POSITION_SUFFIXES, SILENCE_LABEL, Topology
from voicefit.base.arrays import Floats, Ints, linked
from voicefit.base.errors import VoicefitError, require
from voicefit.formats.binary import as_array, parsing
from voicefit.formats.kaldi.features import front_end_of
from voicefit.formats.kaldi.mdl import Mdl, parse_mdl
from voicefit.formats.kaldi.tokens import Tokens
from voicefit.formats.kaldi.tree import parse_tree
from voicefit.language.lexicon import Lexicon, without_stress
from voicefit.model.model import Model, Origin
from voicefit.search.state_graph import TRANSITION_WEIGHT

MDL, ALIMDL = "final.mdl", "final.alimdl"
_NOISES = ("spn", "SPN", "<UNK>", "unk", "GBG", "NSN", "nsn")
_SELF_LOOP_SCALE = 0.1


@dataclass(frozen=True)
class Parts:
    name: object  # for messages
    mdl: bytes
    alimdl: bytes | None
    tree: bytes
    matrix: bytes | None
    options: Mapping[str, object]
    silences: tuple[str, ...]  # the names that silence may have
    weight: float  # of the graph, against the sound


def parse_phones(text: str) -> dict[str, int]:
    return {name: int(number) for name, number in map(str.split, filter(str.strip, text.splitlines()))}


def assemble(parts: Parts, numbers: Callable[[Mdl], dict[str, int]], words: Callable[[Topology], Lexicon]) -> Model:
    main = parse_mdl(parts.mdl, f"the model of {parts.name}")
    plain = parse_mdl(parts.alimdl, f"the alignment model of {parts.name}") if parts.alimdl else None
    with parsing(parts.name, "a whole Kaldi model"):
        front_end = front_end_of(
            parts.options, Tokens(parts.matrix).matrix() if parts.matrix else None, main.gmm.dim, parts.name
        )
        phones = _chosen({name: n for name, n in numbers(main).items() if n in main.hmms}, parts)
        positional = any(name.endswith(POSITION_SUFFIXES[FIRST]) for name in phones)
        topology = Topology(tuple(phones), _transitions(main, [*phones.values()], parts.weight), positional)
        classes = [[kind for kind, _ in main.hmms[number]] for number in phones.values()]
        tree = parse_tree(parts.tree, f"the tree of {parts.name}", [*phones.values()], classes)
        require(tree.states <= main.gmm.states, "its tree has more pdfs than its model")
        tree, states = _used_states(tree, topology, main.gmm.states)
        topology = replace(
            topology, lingering=_SELF_LOOP_SCALE * parts.weight / TRANSITION_WEIGHT * main.lingering[states]
        )
        files = {MDL: as_array(parts.mdl)} | ({ALIMDL: as_array(parts.alimdl)} if parts.alimdl else {})
        sets = [each.gmm.of_states(states) for each in (plain, main) if each]
        return Model(
            front_end,
            topology,
            tree,
            sets[0],
            sets[1] if plain else None,
            words(topology),
            origin=Origin("kaldi", files, states),
        )


def _chosen(numbers: dict[str, int], parts: Parts) -> dict[str, int]:
    """Silence and noise first, each in one position. With no noise phone, silence stands in."""
    silence = next((name for name in parts.silences if name in numbers), None)
    if silence is None:
        raise VoicefitError(f"{parts.name} has no silence phone called {' or '.join(parts.silences)}.")
    noise = next((name + end for name in _NOISES for end in ("_S", "") if name + end in numbers), silence)
    taken = {silence, _bare(noise), SILENCE_LABEL, NOISE_LABEL}
    rest = {name: number for name, number in numbers.items() if _bare(name) not in taken}
    return {SILENCE_LABEL: numbers[silence], NOISE_LABEL: numbers[noise], **rest}


def _bare(name: str) -> str:
    return name[:-2] if name.endswith(POSITION_SUFFIXES) else name


def _transitions(mdl: Mdl, phones: list[int], weight: float) -> Floats:
    """Raised to the powers that Kaldi's graphs give them: a tenth for staying or leaving, and all for where to."""
    width = max(len(mdl.hmms[phone]) for phone in phones)
    table = np.zeros((len(phones), width, width + 1))
    for rows, phone in zip(table, phones, strict=True):
        for state, (_, targets) in enumerate(hmm := mdl.hmms[phone]):
            row = rows[state]
            row[[-1 if target == len(hmm) else target for target in targets]] = mdl.transitions[phone, state]
            loop = row[state]
            row *= (1 - loop) ** (_SELF_LOOP_SCALE - 1)
            row[state] = loop**_SELF_LOOP_SCALE
    return np.where(table > 0, np.maximum(table ** (weight / TRANSITION_WEIGHT), 1e-30), 0).astype(np.float32)


def _used_states(tree: ContextTree, topology: Topology, pdfs: int) -> tuple[ContextTree, Ints]:
    """The tree over only the pdfs that it reaches, with its families; and those pdfs. Noise gets its own copies."""
    references = np.concatenate([tree.roots.ravel(), tree.children.ravel()])
    phones = np.full(len(references), -1)
    phones[: tree.roots.size] = np.arange(tree.roots.size) // topology.width
    for at in np.flatnonzero(references >= 0):  # a question comes before its children
        phones[tree.roots.size + 2 * references[at] :][:2] = phones[at]
    leaves = references < 0
    keys = ~references[leaves]
    keys += pdfs * ((phones[leaves] == NOISE) & np.isin(keys, keys[phones[leaves] != NOISE]))
    states, numbers = np.unique(keys, return_inverse=True)
    references[leaves] = ~numbers
    kinds = np.unique([without_stress(_bare(name)) for name in topology.phones], return_inverse=True)[1]
    families = linked(np.append(phones[leaves], np.arange(len(kinds))), np.append(numbers, len(states) + kinds))
    roots, children = references[: tree.roots.size].reshape(tree.shape), references[tree.roots.size :].reshape(-1, 2)
    return replace(tree, roots=roots, children=children, families=families), states % pdfs
