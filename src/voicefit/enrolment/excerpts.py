"""The parts of a recording to enrol on: all of a short one, and a sample of a long one's well-placed stretches."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from voicefit.base.arrays import run_spans
from voicefit.base.errors import UnusableSpeech
from voicefit.corpus.audio_files import Span
from voicefit.features.front_end import Recording
from voicefit.language.pronouncing import spell_out
from voicefit.model.changes import Adapted
from voicefit.model.model import Model
from voicefit.model.scoring import scorer_for
from voicefit.model.speech import Speech
from voicefit.search.hearing import Hearing
from voicefit.search.placing import place
from voicefit.search.transcript_graph import ASIDE

_MOST_FRAMES = 30_000  # of one recording; a profile gains little past minutes
_SHORTEST, _LONGEST = 800, 2000  # frames; past the second, an excerpt ends without a pause
_FEWEST_WORDS = 4  # fewer, between two departures, may fit by chance
_MARGIN = 30  # frames of pause at each end

Excerpt = tuple[int, int, str | None]  # frames, and their words


def excerpts(model: Model, recording: Recording, text: str | None, overlaps: tuple[Span, ...]) -> list[Speech]:
    if not recording.spoken_pieces:
        raise UnusableSpeech(f"{recording.name} holds only silence or steady noise.")
    framing = model.front_end.framing
    shared = np.array(overlaps).reshape(-1, 2) / framing.seconds(1)
    shared = (
        np.column_stack([np.floor(shared[:, 0]), np.ceil(shared[:, 1])]).clip(0, len(recording.features)).astype(int)
    )

    def speech(name: str, seconds: float, first: int, stop: int, said: str | None) -> Speech:
        spans = tuple((a, b) for a, b in (shared.clip(first, stop) - first).tolist() if a < b)
        return Speech(name, seconds, said, recording.features[first:stop].copy(), spans, recording.mean)

    if len(recording.pieces) == 1:
        whole = speech(recording.name, recording.seconds, *recording.pieces[0], text)
        return [] if (0, len(whole.features)) in whole.overlaps else [whole]
    found = (
        [(*span, None) for span in recording.spoken_pieces] if text is None else list(_placed(model, recording, text))
    )
    count = math.ceil(len(found) * min(1, _MOST_FRAMES / max(1, sum(stop - first for first, stop, _ in found))))
    return [
        speech(f"{recording.name} at {framing.seconds(first):.0f} s", framing.seconds(stop - first), first, stop, said)
        for first, stop, said in (found[i * len(found) // count] for i in range(count))
    ]


def _placed(model: Model, recording: Recording, text: str) -> Iterator[Excerpt]:
    """No excerpt holds an aside, or spans unspoken words."""
    words = spell_out(model.lexicon, text)
    stays = place(Hearing(model, scorer_for(Adapted.unchanged(model)), recording), words).stays
    stays = stays[(stays["word"] >= 0) | (stays["word"] == ASIDE)]
    bounds = run_spans(stays["word"])
    spans = [(int(stays["word"][a]), int(stays["start"][a]), int(stays["stop"][b - 1])) for a, b in bounds]
    first, before = 0, 0
    said: list[str] = []
    for (number, start, stop), (following, onset, _) in pairwise([*spans, (ASIDE, len(recording.features), 0)]):
        if number >= 0:
            first = first if said else start - min(_MARGIN, (start - before) // 2)
            said.append(words[number].spelling)
            if following != number + 1 or stop - first > (_SHORTEST if onset > stop else _LONGEST):
                if len(said) >= _FEWEST_WORDS:
                    yield first, stop + min(_MARGIN, (onset - stop) // 2), " ".join(said)
                said = []
        before = stop
