"""Placing a transcript in a recording of any length, though it may omit or add a sentence.

Anchors cut a long recording into short chunks. Next to a loose word, speech may go untranscribed, and such words may
themselves go unspoken. All but the anchors are loose, and so is all of a chunk that otherwise fits badly.
"""

from collections.abc import Container, Iterator
from itertools import pairwise

import numpy as np

from voicefit.acoustic.topology import NOISE, NOISE_LABEL
from voicefit.base.arrays import Ints, Records
from voicefit.base.progress import counted
from voicefit.language.pronouncing import SpokenWord
from voicefit.search.anchors import find_anchors
from voicefit.search.forced import STAY, Transcript, require_room, unalignable
from voicefit.search.goodness import Placing
from voicefit.search.hearing import Hearing
from voicefit.search.transcript_graph import ASIDE, PAUSE

_CHUNK, _LONG_CHUNK = 800, 3000  # frames; past the second, a cut needs no pause
_SHORTEST_PAUSE = 10
_EDGE_FRAMES, _EDGE_WORDS = 3000, 60  # of a long gap between anchors, only so many at each end are searched
_MOST_LOOSE = 200  # words; the ways to skip grow as their square
_LOOSE_BEAMS = (400.0, 1600.0)
_WORST_FIT = 5.0  # nats a frame under the filler; or one wrong word would cost more than dropping its neighbours
_PLAIN_MATCH = -1.5  # log-odds of a mismatch; loose words are free to find where they fit, so they must fit well
_LEAST_SHARE = 0.25  # of the words, to be placed


def place(hearing: Hearing, words: list[SpokenWord], trusted: bool = False) -> Placing:
    """If `trusted`, a short recording that can be held to its transcript is not judged, which saves half the work."""
    recording = hearing.recording
    require_room(hearing.model, words, recording.name, recording.seconds)
    is_short = hearing.frames <= 2 * _EDGE_FRAMES and len(words) <= _MOST_LOOSE
    if trusted and is_short and (stays := _forced_stays(hearing, words, False)) is not None:
        return Placing.unjudged(stays)
    if not (placing := (_place_short if is_short else _place_long)(hearing, words)):
        raise unalignable(recording.name, words)
    return placing


def place_strictly(hearing: Hearing, words: list[SpokenWord], hushed: bool = False) -> Placing | None:
    stays = _forced_stays(hearing, words, hushed)
    return None if stays is None else Placing.of(hearing, np.arange(hearing.frames), stays)


def _forced_stays(hearing: Hearing, words: list[SpokenWord], hushed: bool) -> Records | None:
    transcript = Transcript(hearing.model, words)
    path = transcript.search(hearing.exact(np.arange(hearing.frames), hushed))
    return transcript.stays(path) if path else None


def _place_short(hearing: Hearing, words: list[SpokenWord]) -> Placing | None:
    """It is held to its transcript, unless part of it fits badly and the rest then fits well."""
    strict = place_strictly(hearing, words)
    if strict and (strict.is_strained() or strict.mismatch() > _PLAIN_MATCH):
        hearing.stop_skimming()  # it is a little harsh on an unusual voice
        strict = Placing.of(hearing, np.arange(hearing.frames), strict.stays)
    if strict and not strict.is_strained():
        return strict
    loose = _place_loosely(hearing, words, np.arange(hearing.frames), range(len(words)), _WORST_FIT)
    frames = loose.stays["stop"] - loose.stays["start"]
    mostly_transcribed = frames[loose.spoken].sum() > frames[loose.stays["word"] == ASIDE].sum()
    enough = _share_placed(loose, words) >= (_LEAST_SHARE if mostly_transcribed else 1)
    fits = enough and -np.inf < loose.mismatch() < _PLAIN_MATCH
    return loose if fits and (not strict or _departs(loose, words)) else strict


def _place_long(hearing: Hearing, words: list[SpokenWord]) -> Placing | None:
    anchors, loose, parts = find_anchors(hearing, words), np.ones(len(words), bool), []
    loose[anchors["word"]] = False
    chunks = list(_chunks(anchors, hearing.frames, len(words)))
    for frames, numbers in counted(chunks, len(chunks), f"placing the words of {hearing.recording.name}"):
        some, unanchored = [words[number] for number in numbers], set(np.flatnonzero(loose[numbers]).tolist())
        part = _place_loosely(hearing, some, frames, unanchored, np.inf)
        if part.is_strained() or _departs(part, some):
            freed = range(len(some)) if len(some) <= _MOST_LOOSE else unanchored
            part = _place_loosely(hearing, some, frames, freed, _WORST_FIT)
        _renumber(part.stays, hearing, frames, numbers)
        parts.append(part)
    placing = Placing.joined(parts)
    return placing if _share_placed(placing, words) >= _LEAST_SHARE else None


def _departs(placing: Placing, words: list[SpokenWord]) -> bool:
    return _share_placed(placing, words) < 1 or ASIDE in placing.stays["word"]


def _share_placed(placing: Placing, words: list[SpokenWord]) -> float:
    return len(np.unique(placing.stays["word"][placing.stays["word"] >= 0])) / len(words)


def _chunks(anchors: Records, frames: int, words: int) -> Iterator[tuple[Ints, Ints]]:
    """The frames and the words of each."""
    searched, offered = np.ones(frames, bool), np.ones(words, bool)
    cuts = [(0, 0)]
    for (before, _, stop), (after, start, _) in pairwise([(-1, 0, 0), *anchors.tolist(), (words, frames, frames)]):
        searched[stop + _EDGE_FRAMES : max(0, start - _EDGE_FRAMES)] = False
        offered[before + 1 + _EDGE_WORDS : max(0, after - _EDGE_WORDS)] = False
        enough = _CHUNK if start - stop >= _SHORTEST_PAUSE else _LONG_CHUNK
        if after == before + 1 and 0 < after < words and stop - cuts[-1][0] >= enough:
            cuts.append(((stop + start) // 2, after))
    for (first, low), (stop, high) in pairwise([*cuts, (frames, words)]):
        yield first + np.flatnonzero(searched[first:stop]), low + np.flatnonzero(offered[low:high])


def _place_loosely(
    hearing: Hearing, words: list[SpokenWord], frames: Ints, loose: Container[int], worst: float
) -> Placing:
    transcript = Transcript(hearing.model, words, loose)
    path = transcript.search(hearing.with_filler(frames, worst), _LOOSE_BEAMS)
    stays = transcript.stays(path) if path else np.array([(ASIDE, 0, len(frames), NOISE, NOISE_LABEL)], STAY)
    return Placing.of(hearing, frames, stays)


def _renumber(stays: Records, hearing: Hearing, frames: Ints, numbers: Ints) -> None:
    """From a chunk's numbers to the recording's. A pause across the unsearched middle of a gap may hide speech."""
    stays["word"], lengths = np.append(numbers, [ASIDE, PAUSE])[stays["word"]], stays["stop"] - stays["start"]
    stays["start"], stays["stop"] = frames[stays["start"]], np.append(frames, frames[-1] + 1)[stays["stop"]]
    for i in np.flatnonzero((stays["stop"] - stays["start"] > lengths) & (stays["word"] == PAUSE)):
        if hearing.recording.steady[stays["start"][i] : stays["stop"][i]].mean() < 0.9:
            stays["word"][i] = ASIDE
