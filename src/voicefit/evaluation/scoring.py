"""Word error rates, and whether two differ by more than chance."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from voicefit.base.arrays import Ints
from voicefit.base.errors import UsageError, VoicefitError
from voicefit.evaluation.transcripts import Line, Transcripts, matched_up, name_of, read_transcripts
from voicefit.language.numbers import require_language
from voicefit.language.text import plain_words, word_edits

log = logging.getLogger(__name__)

Unit = Literal["word", "char"]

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
class Tally:
    wer: float  # per cent
    errors: int
    words: int
    substitutions: int
    deletions: int
    insertions: int
    utterances: int


@dataclass(frozen=True)
class Score(Tally):
    missing: int  # utterances with no hypothesis, whose words count as deleted
    against: Comparison | None = None
    speakers: dict[str, Tally] = field(default_factory=dict)  # as far as the reference names them
    unit: Unit = "word"  # what `wer` and the counts are of


def score(
    reference: Transcripts,
    hypotheses: Transcripts,
    against: Transcripts | None = None,
    *,
    unit: Unit = "word",
    language: str = "en",
) -> Score:
    """Each argument is a corpus, a folder of texts or of Whisper's JSON, a file of `UTTERANCE word word ...` lines, or
    a mapping from names to texts. Case, punctuation, marks and the writing of numbers are ignored on both sides.

    With the `unit` "char", characters count in place of words, and spaces do not. Numbers are read in `language`.
    """
    if unit not in get_args(Unit):
        raise UsageError(f"the unit is '{unit}'.\nGive word or char.")
    require_language(language)
    said = read_transcripts(reference)
    if not any(plain_words(line.text) for line in said):
        raise VoicefitError(f"{name_of(reference)} has no words to score against.")
    sources = [hypotheses] if against is None else [hypotheses, against]
    names = {name for line in said for name in (line.name, line.recording) if name}
    heard = [matched_up(read_transcripts(source), names) for source in sources]
    # Another recogniser hears a recording whole, whatever parts the reference gives it.
    units = defaultdict(list)
    for line in said:
        whole = line.recording and any(line.recording in texts and line.name not in texts for texts in heard)
        units[line.recording if whole else line.name].append(line)
    (counts, missing), *others = (
        _counts(units, texts, name_of(s), unit, language) for texts, s in zip(heard, sources, strict=True)
    )
    errors, lengths = counts[:, 1:].sum(axis=1), counts[:, 0]
    comparison = paired_bootstrap(errors, others[0][0][:, 1:].sum(axis=1), lengths) if others else None
    owners = np.array([lines[0].speaker if len({x.speaker for x in lines}) == 1 else n for n, lines in units.items()])
    speakers = {name: _tally(counts[owners == name]) for name in dict.fromkeys(owners.tolist()) if name}
    return Score(**vars(_tally(counts)), missing=missing, against=comparison, speakers=speakers, unit=unit)


def _tally(counts: Ints) -> Tally:
    words, *edits = counts.sum(axis=0).tolist()
    return Tally(100 * sum(edits) / max(words, 1), sum(edits), words, edits[0], edits[1], edits[2], len(counts))


def paired_bootstrap(errors: Ints, other_errors: Ints, lengths: Ints) -> Comparison:
    """Resample the utterances, the same ones for both systems (Bisani and Ney 2004)."""
    rng, extra = np.random.default_rng(0), errors - other_errors
    draws = (rng.integers(len(lengths), size=len(lengths)) for _ in range(_RESAMPLES))
    differences = np.array([100 * extra[drawn].sum() / max(1, lengths[drawn].sum()) for drawn in draws])
    low, high = np.percentile(differences, [2.5, 97.5]).tolist()
    words, others = int(lengths.sum()), int(other_errors.sum())
    better = float(np.mean(differences < 0))
    return Comparison(100 * others / words, others, 100 * int(extra.sum()) / words, (low, high), better)


def _counts(
    units: dict[str, list[Line]], heard: dict[str, str], source: str, unit: Unit, language: str
) -> tuple[Ints, int]:
    """Each unit's (words, substitutions, deletions, insertions), and how many have no hypothesis."""
    found = {
        name: [name] if name in heard else [x.name for x in lines if x.name in heard] for name, lines in units.items()
    }
    missing = [name for name, parts in found.items() if not parts]
    extra = sorted(heard.keys() - {part for parts in found.values() for part in parts})
    if extra and len(missing) == len(units):
        raise VoicefitError(
            f"{source} and the reference share no utterance: they have names like '{extra[0]}' and "
            f"'{missing[0]}'.\nTranscribe the same corpus that you score against."
        )
    if missing:
        log.warning("%s lacks %d utterances, counted as errors: %s", source, len(missing), missing[0])
    if extra:
        log.warning("%s has %d utterances that the reference lacks: %s", source, len(extra), extra[0])
    counts = []
    for name, lines in units.items():
        text = "\n".join(map(heard.__getitem__, found[name]))
        said = plain_words("\n".join(line.text for line in lines), plain_words(text, (), language), language)
        said, got = (
            list("".join(words)) if unit == "char" else words for words in (said, plain_words(text, said, language))
        )
        counts.append((len(said), *word_edits(said, got)))
    return np.array(counts), len(missing)
