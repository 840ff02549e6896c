"""Giving a model a user's own grammar or language model, with a pronunciation for each of its words."""

from dataclasses import replace

from voicefit.base.errors import VoicefitError
from voicefit.language.counting import MARKS
from voicefit.language.grammar import GrammarLike, read_grammar
from voicefit.language.lexicon import Lexicon
from voicefit.language.ngram import Ngram
from voicefit.language.text import fold, is_mark
from voicefit.model.model import Model


def with_language_model(model: Model, ngram: Ngram, counted: bool) -> Model:
    """If it was `counted` from a user's text, the words that the lexicon lacks are guessed."""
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


def vocabulary_gaps(model: Model) -> list[str]:
    """A line for the words that only the language model has, and one for the lexicon's own. Each may be empty."""
    if not model.language_model or model.language_model.is_grammar:
        return ["", ""]
    listed = {word for word in model.language_model.folded_index if not is_mark(word)}
    unsayable = sum(not model.lexicon.pronounce(word) for word in listed)
    unlisted = len(set(model.lexicon.words()).difference(listed, model.added_words))
    lines = {
        f"{unsayable} words of the language model are not in the lexicon, and cannot be recognised.": unsayable,
        f"{unlisted} words of the lexicon are not in the language model. They can be aligned, and with "
        "--extra-lexicon recognised.": unlisted,
    }
    return [line if count else "" for line, count in lines.items()]
