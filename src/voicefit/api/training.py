"""Training a model."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from voicefit.base.errors import VoicefitError, stop_at
from voicefit.base.files import PathLike
from voicefit.base.workers import one_blas_thread, open_workers
from voicefit.corpus.reading import CorpusLike, read_corpus
from voicefit.corpus.utterance import Utterance
from voicefit.formats.language_models import read_language_model
from voicefit.language.lexicon import Lexicon, read_lexicon
from voicefit.language.numbers import require_language
from voicefit.language.text import plain_words
from voicefit.model.model import Model
from voicefit.model.vocabulary import with_language_model
from voicefit.training.pipeline import train_model
from voicefit.training.recipes import find_recipe


def train(
    corpus: CorpusLike,
    lexicon: PathLike,
    *,
    recipe: PathLike = "default",
    lm: PathLike | None = None,
    extra_lexicon: PathLike | None = None,
    language: str | None = None,
    states: int | None = None,
    gaussians: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Model:
    """Train on transcribed speech. Progress goes to the `voicefit` logger. The same call resumes one that was killed.

    `lexicon` may be "graphemes", for letters as phones. Numbers are read in `language`, such as "ko"; left out, in
    English if the lexicon lists its numbers, and otherwise not at all.

    A file that cannot be read raises, unless `on_error` takes the error; training then goes on without it.
    """
    chosen = find_recipe(recipe, states=states, gaussians=gaussians)
    require_language(language or "")
    utterances = read_corpus(corpus)
    is_spelled = str(lexicon) == "graphemes"
    words = Lexicon.of_graphemes(_words_of(utterances, language or "")) if is_spelled else read_lexicon(lexicon)
    language = words.evident_language() if language is None else language
    words = replace(words, language=language)
    extra = None if extra_lexicon is None else read_lexicon(extra_lexicon)
    language_model, counted = (None, False) if lm is None else read_language_model(lm, language)
    with open_workers(jobs, cluster) as workers, one_blas_thread():
        model = train_model(utterances, words + extra if extra else words, chosen, workers, on_error)
    if language_model:
        model = with_language_model(model, language_model, counted)
    return replace(model, added_words=tuple(extra.words()) if extra else ())


def _words_of(utterances: list[Utterance], language: str) -> Iterator[str]:
    for utterance in utterances:
        with suppress(VoicefitError):  # training reports it
            yield from plain_words(utterance.text(), language=language)
