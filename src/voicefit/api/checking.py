"""Checking a corpus before any long work."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from voicefit.api.models import load_model
from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.reading import CorpusLike, lone_transcripts, read_corpus
from voicefit.corpus.utterance import Utterance
from voicefit.evaluation.survey import Survey, survey
from voicefit.formats.language_models import read_language_model
from voicefit.language.lexicon import read_lexicon
from voicefit.model.model import Model
from voicefit.model.vocabulary import vocabulary_gaps

log = logging.getLogger(__name__)


def check(corpus: CorpusLike, model: Model | None = None, *, jobs: int | None = None) -> Survey:
    """Read every recording and transcript, and say what is wrong. Words are looked up in the model's lexicon."""
    model, sources = model or load_model(), [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    found = survey(model, read_corpus(sources), Workers(jobs))
    for source in (Path(each) for each in sources if not isinstance(each, Utterance)):
        found.problems += lone_transcripts(source)
    found.notes += filter(None, vocabulary_gaps(model))
    return found


def model_to_check(path: Path | None, lexicon: Path | None, extra: Path | None, lm: Path | None) -> Model:
    """A lexicon given with no model may be for training, with phones of its own."""
    try:
        return load_model(path, lexicon=lexicon, extra_lexicon=extra, lm=lm)
    except VoicefitError as error:
        if path or not lexicon:
            raise
        words = read_lexicon(lexicon) + read_lexicon(extra) if extra else read_lexicon(lexicon)
        language = words.evident_language()
        ngram = read_language_model(lm, language)[0] if lm else None
        log.warning("%s\nThat does not matter for training.", str(error).splitlines()[0])
        return replace(load_model(), lexicon=replace(words, language=language), language_model=ngram)
