"""How far apart two sets of TextGrids put the same boundaries."""

import logging
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike
from voicefit.corpus.reading import files_under
from voicefit.corpus.tiers import Entry, read_textgrid
from voicefit.language.lexicon import without_stress
from voicefit.language.text import fold, shared_runs, trim

log = logging.getLogger(__name__)

_TIER = re.compile(r"(?:(.*?)[ _-]+)?(word|phone)s?", re.DOTALL)
_PAUSES = frozenset({"sil", "sp", "pau", "h#", "<sil>", "<eps>", "<p:>"})
_VOWEL = re.compile(r"[ˈˌ]?[aeiouyæøœɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏ]", re.IGNORECASE)  # noqa: RUF001
_CLOSE = 0.020 + 1e-6  # seconds


@dataclass(frozen=True)
class Distances:
    boundaries: int  # the starts and ends that were compared
    unmatched: int  # intervals of the reference whose label the other lacks there
    median_ms: float | None
    within_20_ms: float | None  # per cent
    offset_ms: float | None  # the median of the signed errors; above 0 is late


def score_boundaries(reference: PathLike, hypotheses: PathLike) -> dict[str, Distances]:
    """For `words`, `phones` and `vowels`. Each argument is a TextGrid or a folder of them; files pair by name."""
    ours, theirs = _grids(Path(reference)), _grids(Path(hypotheses))
    if not Path(reference).is_dir() and not Path(hypotheses).is_dir():
        theirs = dict(zip(ours, theirs.values(), strict=True))
    if not ours.keys() & theirs.keys():
        raise VoicefitError(
            f"{reference} and {hypotheses} share no TextGrid.\nFiles pair by their names and subfolders."
        )
    if missing := sorted(ours.keys() - theirs.keys()):
        log.warning(
            "%s lacks %d TextGrids, whose intervals count as unmatched: %s", hypotheses, len(missing), missing[0]
        )
    errors: dict[str, list[tuple[float, float] | None]] = defaultdict(list)
    for name, path in ours.items():
        right, other = _tiers(path), _tiers(theirs[name]) if name in theirs else {}
        for (owner, kind), entries in right.items():
            twins = other.get((owner, kind), [])
            runs = shared_runs([entry.label for entry in entries], [entry.label for entry in twins])
            paired = {i + k: twins[j + k] for i, j, size in runs for k in range(size)}
            for i, entry in enumerate(entries):
                error = (paired[i].start - entry.start, paired[i].end - entry.end) if i in paired else None
                for group in [kind, "vowels"] if kind == "phones" and _is_vowel(entry.label) else [kind]:
                    errors[group].append(error)
    if not any(map(any, errors.values())):
        raise VoicefitError(f"{reference} and {hypotheses} share no labels on tiers named as `words` and `phones` are.")
    return {group: _distances(errors[group]) for group in ("words", "phones", "vowels")}


def _grids(source: Path) -> dict[str, Path]:
    if not source.is_dir():
        return {source.stem: source}
    found = (path for path in files_under(source) if path.suffix.lower() == ".textgrid")
    return {path.relative_to(source).with_suffix("").as_posix(): path for path in found}


def _tiers(path: Path) -> dict[tuple[str, str], list[Entry]]:
    """By (speaker, kind). A lone speaker needs no name."""
    found = {}
    for tier in read_textgrid(path):
        if match := _TIER.fullmatch(fold(tier.name.strip())):
            plain = without_stress if match[2] == "phone" else trim
            entries = (entry._replace(label=plain(fold(entry.label.strip()))) for entry in tier.entries)
            found[match[1] or "", f"{match[2]}s"] = [entry for entry in entries if entry.label not in _PAUSES]
    return found if len({owner for owner, _ in found}) > 1 else {("", kind): each for (_, kind), each in found.items()}


def _is_vowel(label: str) -> bool:
    """In ARPAbet or IPA. A lone Y is ARPAbet's glide."""
    return label != "y" and bool(_VOWEL.match(unicodedata.normalize("NFD", label)))


def _distances(errors: list[tuple[float, float] | None]) -> Distances:
    signed = np.array([pair for pair in errors if pair]).ravel()
    if not len(signed):
        return Distances(0, len(errors), None, None, None)
    figures = 1000 * np.median(np.abs(signed)), 100 * np.mean(np.abs(signed) <= _CLOSE), 1000 * np.median(signed)
    return Distances(len(signed), errors.count(None), *(round(float(figure), 2) for figure in figures))
