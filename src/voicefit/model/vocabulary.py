"""Giving a model a user's own grammar or language model, with a pronunciation for each of its words."""

from dataclasses import replace

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike
from voicefit.language.counting import MARKS
from voicefit.language.grammar import GrammarLike, read_grammar
from voicefit.language.language_models import read_language_model
from voicefit.language.lexicon import Lexicon
from voicefit.language.ngram import Ngram
from voicefit.language.text import fold
from voicefit.model.model import Model


def with_language_model(model: Model, path: PathLike) -> Model:
    ngram, counted = read_language_model(path, model.lexicon.language)
    return replace(model, language_model=ngram, lexicon=covering(model.lexicon, ngram) if counted else model.lexicon)


def with_grammar(model: Model, source: GrammarLike) -> Model:
    grammar = read_grammar(source)
    lexicon = covering(model.lexicon, grammar)
    if unsayable := [word for word in grammar.vocabulary[len(MARKS) :] if not lexicon.pronounce(word)]:
        raise VoicefitError(
            f"the grammar has words that cannot be pronounced: {' '.join(unsayable[:10])}.\n"
            "Give their phones with --extra-lexicon."
        )
    return replace(model, language_model=grammar, lexicon=lexicon)


def covering(lexicon: Lexicon, ngram: Ngram) -> Lexicon:
    if not (unknown := [word for word in ngram.vocabulary[len(MARKS) :] if not lexicon.pronounce(word)]):
        return lexicon
    from voicefit.language.pronouncing import spell_out  # only now, as it imports Numba

    ways = {fold(word): spell_out(lexicon, word)[0].pronunciations for word in unknown}
    entries = {word: list(map(" ".join, some)) for word, some in ways.items() if some}
    return lexicon + Lexicon.of(entries) if entries else lexicon
