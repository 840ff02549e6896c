"""A list of phrases, or JSGF, as a closed n-gram: an automaton that gives all else no chance."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from voicefit.base.arrays import offsets_of
from voicefit.base.errors import VoicefitError
from voicefit.base.files import MOST_TYPED_BYTES, PathLike, read_text
from voicefit.language.counting import MARKS
from voicefit.language.jsgf import MOST_NESTING, Node, is_jsgf, parse_jsgf
from voicefit.language.ngram import BARRED, END, Ngram
from voicefit.language.text import fold, is_mark, tokens, trim

GrammarLike = PathLike | Iterable[str]

MOST_STEPS = 1_000_000  # in expanding the rules, and again in making them deterministic
_START, _FINAL, _NO_WORD = 0, 1, -1
_END = MARKS.index(END)


def read_grammar(source: GrammarLike) -> Ngram:
    """A file of JSGF or of a phrase a line, or the phrases themselves. A word keeps its first spelling."""
    if isinstance(source, str | os.PathLike):
        name, text = os.fspath(source), read_text(source, MOST_TYPED_BYTES)
        if is_jsgf(text) or name.lower().endswith((".jsgf", ".gram")):
            return _Automaton(name, *parse_jsgf(text, name)).determinised()
        source = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
    else:
        name = "the grammar given"
    phrases = Node("choice", parts=tuple(Node("text", phrase) for phrase in source))
    return _Automaton(name, phrases, {}).determinised()


def grammar_words(text: str) -> list[str]:
    return [trim(token, keep="'") for token in tokens(text) if not is_mark(token)]


def accepts(grammar: Ngram, text: str) -> bool:
    numbers, state, total = grammar.folded_index, np.array([grammar.start]), 0.0
    for word in [*map(fold, grammar_words(text)), END]:
        if word not in numbers:
            return False
        log_prob, state = grammar.step(state, np.array([numbers[word]]))
        total += log_prob[0]
    return total > BARRED


def sample_phrases(grammar: Ngram, tries: int, longest: int) -> Iterator[str]:
    """Random walks, the same each time."""
    rng = np.random.default_rng(0)
    for _ in range(tries):
        state, words = grammar.start, list[str]()
        while len(words) <= longest:
            arc = rng.integers(grammar.first_arc[state], grammar.first_arc[state + 1])
            if grammar.words[arc] == _END:
                yield " ".join(words)
                break
            state = grammar.targets[arc]
            words.append(grammar.vocabulary[grammar.words[arc]])


class _Automaton:
    def __init__(self, name: str, root: Node, rules: dict[str, Node]) -> None:
        self.name, self.rules, self.fresh, self.steps = name, rules, count(2), 0
        self.arcs: dict[int, list[tuple[int, int]]] = defaultdict(list)  # (word, target)
        self.numbers: dict[str, int] = {}
        self.spellings = list(MARKS)
        self._add(root, _START, _FINAL, {}, 0)

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS:
            raise VoicefitError(f"{self.name} is too large: it takes over {MOST_STEPS:,} steps to expand.")

    def _add(self, node: Node, start: int, end: int, inside: dict[str, tuple[int, int]], depth: int) -> None:
        self._spend(1)
        if depth > 8 * MOST_NESTING:
            raise VoicefitError(f"{self.name} nests its rules too deeply.")
        if node.kind == "text":
            for word in grammar_words(node.text):
                if self.numbers.setdefault(fold(word), len(self.spellings)) == len(self.spellings):
                    self.spellings.append(word)
                self.arcs[start].append((self.numbers[fold(word)], start := next(self.fresh)))
            self.arcs[start].append((_NO_WORD, end))
        elif node.kind == "choice":
            for part in node.parts:
                self._add(part, start, end, inside, depth + 1)
        elif node.kind == "sequence":
            stops = [*(next(self.fresh) for _ in node.parts[1:]), end]
            for part, low, high in zip(node.parts or [Node("text")], [start, *stops], stops, strict=False):
                self._add(part, low, high, inside, depth + 1)
        elif node.kind == "repeat":
            low, high = next(self.fresh), next(self.fresh)
            self.arcs[start].append((_NO_WORD, low))
            self.arcs[high] += [(_NO_WORD, low), (_NO_WORD, end)]
            self._add(node.parts[0], low, high, inside, depth + 1)
        elif node.text not in self.rules:
            raise VoicefitError(f"{self.name} uses <{node.text}>, and does not define it.")
        elif node.text not in inside:
            self.arcs[start].append((_NO_WORD, low := next(self.fresh)))
            self._add(self.rules[node.text], low, end, inside | {node.text: (low, end)}, depth + 1)
        elif inside[node.text][1] == end:
            self.arcs[start].append((_NO_WORD, inside[node.text][0]))
        else:
            raise VoicefitError(
                f"in {self.name}, <{node.text}> uses itself other than at its end.\nRepeat with + or *."
            )

    def _reach(self, states: Iterable[int], arcs: dict[int, list[int]]) -> frozenset[int]:
        found, waiting = set(states), list(states)
        while waiting:
            new = set(arcs.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return frozenset(found)

    def determinised(self) -> Ngram:
        """Each choice in a state is as likely as the others. Saying nothing is never a phrase."""
        backward, free = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
        for source, arcs in self.arcs.items():
            for word, target in arcs:
                backward[target].append(source)
                free[source] += [target] * (word == _NO_WORD)
        alive, self.steps = self._reach([_FINAL], backward), 0
        sets, rows = [self._reach([_START], free)], list[list[tuple[int, int]]]()
        numbers: dict[frozenset[int], int] = {}
        for states in sets:
            onward = defaultdict(list)
            for word, target in (arc for state in states for arc in self.arcs[state]):
                if word != _NO_WORD and target in alive:
                    onward[word].append(target)
            row = [(_END, 0)] if rows and _FINAL in states else []
            for word in sorted(onward):
                reached = self._reach(onward[word], free)
                self._spend(len(reached))
                # States with no words of their own make no difference, and would keep equal sets apart.
                key = frozenset(s for s in reached if s == _FINAL or len(free[s]) < len(self.arcs[s]))
                if key not in numbers:
                    sets.append(key)
                    numbers[key] = len(sets)
                row.append((word, numbers[key]))
            rows.append(row)
        if not rows[0]:
            raise VoicefitError(f"{self.name} holds no phrases.")
        size = len(self.spellings)
        words, targets = np.array([*((word, int(word == 0)) for word in range(size)), *(a for r in rows for a in r)]).T
        return Ngram(
            order=0,
            vocabulary=tuple(self.spellings),
            first_arc=offsets_of([size, *map(len, rows)]),
            backoffs=np.zeros(1 + len(rows), np.float32),
            shorter=np.zeros(1 + len(rows), np.int32),
            words=words.astype(np.int32),
            log_probs=np.array([BARRED] * size + [-math.log(len(row)) for row in rows for _ in row], np.float32),
            targets=targets.astype(np.int32),
        )
