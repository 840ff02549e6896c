"""Training a model."""

from collections.abc import Callable
from dataclasses import replace

from voicefit.base.errors import VoicefitError, stop_at
from voicefit.base.files import PathLike
from voicefit.base.workers import Workers, one_blas_thread
from voicefit.corpus.reading import CorpusLike, read_corpus
from voicefit.language.arpa import read_arpa
from voicefit.language.lexicon import read_lexicon
from voicefit.model.model import Model
from voicefit.training.pipeline import train_model
from voicefit.training.recipes import find_recipe


def train(
    corpus: CorpusLike,
    lexicon: PathLike,
    *,
    recipe: PathLike = "default",
    lm: PathLike | None = None,
    extra_lexicon: PathLike | None = None,
    states: int | None = None,
    gaussians: int | None = None,
    jobs: int | None = None,
    on_error: Callable[[VoicefitError], None] = stop_at,
) -> Model:
    """Train on transcribed speech. Progress goes to the `voicefit` logger.

    A file that cannot be read raises, unless `on_error` takes the error; training then goes on without it.
    """
    chosen, workers = find_recipe(recipe, states=states, gaussians=gaussians), Workers(jobs)
    utterances, words = read_corpus(corpus), read_lexicon(lexicon)
    extra = None if extra_lexicon is None else read_lexicon(extra_lexicon)
    language_model = None if lm is None else read_arpa(lm)
    with one_blas_thread():
        model = train_model(utterances, words + extra if extra else words, chosen, workers, on_error)
    return replace(model, language_model=language_model, added_words=tuple(extra.words()) if extra else ())
