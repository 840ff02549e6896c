"""Aligning one utterance with its transcript, under any number of scorers."""

from collections.abc import Container

import numpy as np

from voicefit.acoustic.context import PHONE
from voicefit.acoustic.scorer import Likelihoods, Scorer
from voicefit.acoustic.topology import NOISE
from voicefit.base.arrays import Flags, Ints, Records, run_starts
from voicefit.base.errors import UnusableSpeech
from voicefit.language.pronouncing import SpokenWord, spell_out
from voicefit.model.model import Model
from voicefit.model.speech import Speech
from voicefit.search.aligner import BEAMS, Path, align
from voicefit.search.state_graph import SLOT, expand
from voicefit.search.transcript_graph import PAUSE, TranscriptGraph

# A phone on a path: its word's number, PAUSE or ASIDE; its frames; and the label that the lexicon gives it.
STAY = np.dtype([("word", "i4"), ("start", "i4"), ("stop", "i4"), ("phone", "i4"), ("label", "O")])


def require_room(model: Model, words: list[SpokenWord], name: str, seconds: float) -> None:
    if not words:
        raise UnusableSpeech(f"the transcript of {name} has no words.")
    if model.front_end.framing.seconds(2 * sum(min(map(len, w.pronunciations), default=1) for w in words)) > seconds:
        raise UnusableSpeech(
            f"{name} has {seconds:.1f} s of audio for {len(words)} words, too short to hold them.\n"
            "Check that the transcript belongs to this recording."
        )


def unalignable(name: str, words: list[SpokenWord]) -> UnusableSpeech:
    return UnusableSpeech(
        f"{name} does not align with its {len(words)} words.\nCheck that the transcript belongs to this recording."
    )


class Transcript:
    """Words as a graph of states."""

    def __init__(self, model: Model, words: list[SpokenWord], loose: Container[int] = ()) -> None:
        self.words, self._phones = words, TranscriptGraph([words], model.topology, loose)
        self._graph = expand(self._phones.table, model.topology, model.context)
        if self._phones.costs:
            costs = np.zeros(len(self._phones.table) + 1, np.float32)  # the last is for arcs inside a phone
            costs[list(self._phones.costs)] = list(self._phones.costs.values())
            self._graph.arcs["score"] -= costs[self._graph.arcs["tag"]]

    def search(self, likelihoods: Likelihoods, beams: tuple[float, ...] = BEAMS) -> Path | None:
        return align(self._graph, self._phones.starts[0], likelihoods, beams)

    def states(self, path: Path) -> Ints:
        return self._graph.nodes["state"][path.nodes]

    def phones(self, path: Path) -> Ints:
        return self._phones.table[self._graph.rows[path.nodes], PHONE]

    def is_speech(self, path: Path) -> Flags:
        """The frames of known words."""
        return self.phones(path) > NOISE

    def stays(self, path: Path) -> Records:
        slots = self._phones.table[self._graph.rows[path.nodes], SLOT]
        starts = run_starts(slots)
        stays = np.empty(len(starts), STAY)
        stays["start"], stays["stop"] = starts, np.append(starts[1:], len(slots))
        stays["phone"] = self.phones(path)[starts]
        stays["word"] = [self._phones.words[slot] for slot in slots[starts].tolist()]
        stays["label"] = [self._phones.labels[slot] for slot in slots[starts].tolist()]
        return stays

    def word_cuts(self, path: Path) -> Ints:
        """(words + 1,) frames that part the words, in the middle of any pause."""
        stays = self.stays(path)
        spoken = stays[stays["word"] != PAUSE]
        firsts = run_starts(spoken["word"])[1:]
        return np.concatenate([[0], (spoken["stop"][firsts - 1] + spoken["start"][firsts]) // 2, [len(path.nodes)]])


class TranscribedSpeech(Transcript):
    def __init__(self, model: Model, speech: Speech) -> None:
        words = spell_out(model.lexicon, speech.text or "")
        require_room(model, words, speech.name, speech.seconds)
        super().__init__(model, words)
        self.name, self.source, self.features = speech.name, speech, speech.features.astype(np.float32, copy=False)

    def align(self, scorer: Scorer) -> Path:
        if not (path := self.search(scorer.prepare(self.features))):
            raise unalignable(self.name, self.words)
        return path
