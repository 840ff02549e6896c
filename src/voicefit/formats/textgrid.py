"""Writing Praat TextGrids."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from voicefit.base.errors import VoicefitError
from voicefit.base.files import PathLike, write_lines
from voicefit.corpus.audio_files import audio_seconds
from voicefit.corpus.tier_rules import read_annotation
from voicefit.corpus.tiers import CHECK_TIER, Entry, Tier, read_textgrid
from voicefit.formats.transcripts import Spoken
from voicefit.search.results import Result


def write_textgrid(path: PathLike, result: Result) -> None:
    """Write the tiers `words` and `phones`, with pauses as empty intervals."""
    end = max([result.duration, *(word.end for word in result.words[-1:])])
    write_lines(path, _lines([*_aligned_tiers("", [result], True), *_check_tier([("", result)])], end))


def write_recording(path: Path, spoken: list[Spoken], aligned: bool, originals: bool) -> None:
    """Each speaker's tiers in the order of the input, then the input's own, then `check` if there is cause."""
    first = spoken[0][0]
    own = read_annotation(first.annotation, first.audio) if first.annotation else []
    groups: dict[str, list[Result]] = {tier.name: [] for tier in own}
    for utterance, result in spoken:
        groups.setdefault(utterance.tier, []).append(result)
    prefixes = {name: f"{name} - " for name, results in groups.items() if results}
    prefixes = prefixes if len(prefixes) > 1 else dict.fromkeys(prefixes, "")
    tiers = [tier for name, prefix in prefixes.items() for tier in _aligned_tiers(prefix, groups[name], aligned)]
    marks = _check_tier((prefixes[utterance.tier], result) for utterance, result in spoken)
    taken = {tier.name for tier in (*tiers, *marks)}
    kept = [replace(tier, name=f"{tier.name} (original)") if tier.name in taken else tier for tier in own]
    _require_ours(path, {tier.name for tier in kept}, aligned)
    tiers += kept * originals + marks
    seconds = audio_seconds(first.audio) if first.span else spoken[0][1].duration
    write_lines(path, _lines(tiers, max([seconds, *(entry.end for tier in tiers for entry in tier.entries)])))


def _require_ours(path: Path, originals: set[str], aligned: bool) -> None:
    """A TextGrid with tiers that this one would lack is somebody's own annotation."""
    try:
        found = read_textgrid(path) if path.exists() else None
    except VoicefitError:
        found = []
    if found is None:
        return
    kinds = {tier.aligned[1] for tier in found if tier.aligned}
    others = {tier.name for tier in found if not tier.aligned} - {CHECK_TIER, *originals}
    if others or kinds != ({"words", "phones"} if aligned else {"words"}):
        raise VoicefitError(f"{path} exists and has other tiers, so it was left alone.\nWrite to another folder.")


def _aligned_tiers(prefix: str, results: list[Result], aligned: bool) -> list[Tier]:
    words = [word for result in results for word in result.words]
    tiers = [Tier(f"{prefix}words", [Entry(word.start, word.end, word.text) for word in words])]
    if aligned:
        tiers.append(Tier(f"{prefix}phones", [Entry(p.start, p.end, p.label) for word in words for p in word.phones]))
    return tiers


def _check_tier(results: Iterable[tuple[str, Result]]) -> list[Tier]:
    """Marks that overlap share an interval."""
    marks = sorted(
        Entry(doubt.start, doubt.end, f"{prefix}{doubt.kind}" + f": {doubt.text}" * bool(doubt.text))
        for prefix, result in results
        for doubt in result.doubts
        if doubt.kind in ("untranscribed", "unspoken")
    )
    merged: list[Entry] = []
    for mark in marks:
        if merged and mark.start < merged[-1].end:
            earlier = merged.pop()
            mark = Entry(earlier.start, max(earlier.end, mark.end), f"{earlier.label}; {mark.label}")
        merged.append(mark)
    return [Tier(CHECK_TIER, merged)] if merged else []


def _lines(tiers: list[Tier], end: float) -> Iterator[str]:
    start = min([0, *(tier.entries[0].start for tier in tiers if tier.entries)])
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n'
    yield f"xmin = {_time(start)} \nxmax = {_time(end)} \ntiers? <exists> \nsize = {len(tiers)} \nitem []: "
    for number, tier in enumerate(tiers, 1):
        kind, items = ("TextTier", "points") if tier.of_points else ("IntervalTier", "intervals")
        entries = tier.entries if tier.of_points else list(_end_to_end(tier.entries, start, end))
        yield f'    item [{number}]:\n        class = "{kind}" \n        name = {_quoted(tier.name)} '
        yield f"        xmin = {_time(start)} \n        xmax = {_time(end)} \n        {items}: size = {len(entries)} "
        for i, (low, high, label) in enumerate(entries, 1):
            yield f"        {items} [{i}]:"
            if tier.of_points:
                yield f"            number = {_time(low)} \n            mark = {_quoted(label)} "
            else:
                yield f"            xmin = {_time(low)} \n            xmax = {_time(high)} "
                yield f"            text = {_quoted(label)} "


def _end_to_end(entries: list[Entry], at: float, end: float) -> Iterator[Entry]:
    """A tier's intervals must tile it. Where one speaker's segments overlap, the earlier one has the time."""
    for low, high, label in entries:
        if low > at:
            yield Entry(at, low, "")
        if high > (at := max(at, low)):
            yield Entry(at, high, label)
            at = high
    if at < end:
        yield Entry(at, end, "")


def _time(seconds: float) -> str:
    """With no exponent, which some readers refuse."""
    return f"{seconds:.20f}" if "e" in (text := repr(float(seconds))) else text.removesuffix(".0")


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))
