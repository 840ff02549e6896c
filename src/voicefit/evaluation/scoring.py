"""Word error rates, and whether two differ by more than chance."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voicefit.base.arrays import Ints
from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike
from voicefit.corpus.kaldi_folder import read_table
from voicefit.corpus.reading import AUDIO_SUFFIXES, read_corpus
from voicefit.language.text import plain_words, word_edits

log = logging.getLogger(__name__)

Transcripts = PathLike | Mapping[str, str]

_RESAMPLES = 10_000


@dataclass(frozen=True)
class Comparison:
    """Against another system on the same utterances. A negative difference means fewer errors than it."""

    wer: float
    errors: int
    difference: float  # percentage points
    interval: tuple[float, float]  # 95%, by the paired bootstrap
    probability_better: float


@dataclass(frozen=True)
class Score:
    wer: float  # per cent
    errors: int
    words: int
    substitutions: int
    deletions: int
    insertions: int
    utterances: int
    missing: int  # utterances with no hypothesis, whose words count as deleted
    against: Comparison | None = None


def score(reference: Transcripts, hypotheses: Transcripts, against: Transcripts | None = None) -> Score:
    """Each argument is a corpus, a file of `UTTERANCE word word ...` lines, or a mapping from names to texts.

    Case, punctuation and marks such as `[laughter]` are ignored on both sides.
    """
    said = _read(reference)
    lengths = np.array([len(words) for words in said.values()])
    words = int(lengths.sum())
    if not words:
        raise VoicefitError(f"{_name(reference)} has no words to score against.")
    edits, missing = _edits(said, hypotheses)
    substitutions, deletions, insertions = edits.sum(axis=0).tolist()
    errors = int(edits.sum())
    comparison = (
        None if against is None else paired_bootstrap(edits.sum(axis=1), _edits(said, against)[0].sum(axis=1), lengths)
    )
    return Score(
        100 * errors / words, errors, words, substitutions, deletions, insertions, len(said), missing, comparison
    )


def paired_bootstrap(errors: Ints, other_errors: Ints, lengths: Ints) -> Comparison:
    """Resample the utterances, the same ones for both systems (Bisani and Ney 2004)."""
    rng, extra = np.random.default_rng(0), errors - other_errors
    draws = (rng.integers(len(lengths), size=len(lengths)) for _ in range(_RESAMPLES))
    differences = np.array([100 * extra[drawn].sum() / max(1, lengths[drawn].sum()) for drawn in draws])
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    words, others = int(lengths.sum()), int(other_errors.sum())
    better = float(np.mean(differences < 0))
    return Comparison(100 * others / words, others, 100 * int(extra.sum()) / words, (low, high), better)


def _edits(said: dict[str, list[str]], hypotheses: Transcripts) -> tuple[Ints, int]:
    """Each utterance's (substitutions, deletions, insertions), and how many utterances have no hypothesis."""
    heard = _read(hypotheses)
    missing, extra = sorted(said.keys() - heard.keys()), sorted(heard.keys() - said.keys())
    if extra and len(missing) == len(said):
        raise VoicefitError(
            f"{_name(hypotheses)} and the reference share no utterance: they have names like '{extra[0]}' and "
            f"'{missing[0]}'.\nTranscribe the same corpus that you score against."
        )
    if missing:
        log.warning("%s lacks %d utterances, counted as errors: %s", _name(hypotheses), len(missing), missing[0])
    if extra:
        log.warning("%s has %d utterances that the reference lacks: %s", _name(hypotheses), len(extra), extra[0])
    return np.array([word_edits(words, heard.get(name, [])) for name, words in said.items()]), len(missing)


def _read(source: Transcripts) -> dict[str, list[str]]:
    if isinstance(source, Mapping):
        texts = source
    elif Path(source).is_dir() or Path(source).suffix.lower() in AUDIO_SUFFIXES:
        texts = {u.name: u.text() for u in read_corpus(source) if u.transcript is not None}
    else:
        texts = read_table(source)
    return {name: plain_words(text) for name, text in texts.items()}


def _name(source: Transcripts) -> str:
    return "the mapping given" if isinstance(source, Mapping) else os.fspath(source)
