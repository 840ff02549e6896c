"""Counting a recogniser's errors on known speech: in words or, under a grammar, in whole commands."""

from dataclasses import dataclass, field

from voicefit.features.front_end import Recording
from voicefit.language.grammar import accepts
from voicefit.language.text import plain_words, word_edits
from voicefit.model.changes import Adapted
from voicefit.model.scoring import scorer_for
from voicefit.search.commands import DEFAULT_THRESHOLD, hear_command
from voicefit.search.hearing import Hearing
from voicefit.search.network import Network
from voicefit.search.recognising import recognise_all


@dataclass(frozen=True)
class Test:
    recording: Recording
    text: str


@dataclass(frozen=True)
class Marks:
    sizes: list[int] = field(default_factory=list)  # of each test
    errors: list[int] = field(default_factory=list)
    confusions: list[tuple[str, str]] = field(default_factory=list)  # each wrong command, and what was heard

    def __add__(self, other: Marks) -> Marks:
        return Marks(self.sizes + other.sizes, self.errors + other.errors, self.confusions + other.confusions)


def unit_of(network: Network) -> str:
    return "commands" if network.ngram.is_grammar else "words"


def mark(network: Network, adapted: Adapted, tests: list[Test], usual: tuple[float, ...] = ()) -> Marks:
    """Speech outside a grammar is right if nothing matches."""
    scorer, marks, is_grammar = scorer_for(adapted), Marks(), network.ngram.is_grammar
    network = network.paced(adapted.pace)
    for test in tests:
        hearing = Hearing(adapted.model, scorer, test.recording)
        found = (
            hear_command(network, hearing, DEFAULT_THRESHOLD, usual)[0]
            if is_grammar
            else recognise_all(network, hearing, False)
        )
        texts = test.text, " ".join(word.spelling for word in found)
        said, heard = (plain_words(text, language=adapted.model.lexicon.language) for text in texts)
        if is_grammar:
            wrong = heard != said and bool(heard or accepts(network.ngram, test.text))
            marks += Marks([1], [int(wrong)], [(" ".join(said), " ".join(heard))] * wrong)
        else:
            marks += Marks([len(said)], [sum(word_edits(said, heard))])
    return marks
