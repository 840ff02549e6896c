"""What a corpus holds, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from voicefit.base.errors import VoicefitError
from voicefit.base.workers import Workers
from voicefit.corpus.utterance import Utterance
from voicefit.features.front_end import FrontEnd
from voicefit.features.mfcc import Mfcc
from voicefit.language.pronouncing import spell_out
from voicefit.language.text import fold, is_mark
from voicefit.model.model import Model
from voicefit.search.forced import require_room


@dataclass
class Amount:
    utterances: int = 0
    seconds: float = 0.0
    speech_seconds: float = 0.0  # less long silences and steady noise
    words: int = 0


@dataclass
class Survey:
    speakers: dict[str, Amount] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # each costs some command a file
    notes: list[str] = field(default_factory=list)
    unknown_words: dict[str, int] = field(default_factory=dict)  # commonest first


def survey(model: Model, utterances: list[Utterance], workers: Workers) -> Survey:
    found, unknown = Survey(), Counter[str]()
    is_transcribed = any(utterance.transcript is not None for utterance in utterances)
    for utterance, own in zip(utterances, workers.map(partial(_survey_one, model), utterances), strict=True):
        total = found.speakers.setdefault(utterance.speaker, Amount())
        for name, value in vars(own.speakers[utterance.speaker]).items():
            setattr(total, name, getattr(total, name) + value)
        found.problems += own.problems
        found.notes += own.notes
        unknown.update(own.unknown_words)
        if is_transcribed and utterance.transcript is None and not utterance.fault:
            found.problems.append(f"{utterance.audio} has no transcript.")
    if not is_transcribed:
        found.notes.append("no recording has a transcript, so only `transcribe` and `adapt` can use them.")
    found.speakers = {name: amount for name, amount in found.speakers.items() if name}
    return replace(found, problems=list(dict.fromkeys(found.problems)), unknown_words=dict(unknown.most_common()))


def _survey_one(model: Model, utterance: Utterance) -> Survey:
    found, words = Survey({utterance.speaker: (amount := Amount())}), None
    try:
        if utterance.transcript is not None:
            words = spell_out(model.lexicon, utterance.text(), guess=False)
            unknown = (word.spelling for word in words if not (word.pronunciations or is_mark(word.spelling)))
            found.unknown_words, amount.words = Counter(fold(word) for word in unknown if word[-1] != "-"), len(words)
    except VoicefitError as error:
        found.problems.append(str(error))
    try:
        recording = FrontEnd(Mfcc(), ()).listen(utterance.blocks(16000))
        amount.utterances, amount.seconds = 1, recording.seconds
        amount.speech_seconds = recording.seconds * float(np.mean(~recording.steady))
        if not recording.spoken_pieces:
            found.problems.append(f"{recording.name} holds only silence or steady noise.")
        elif recording.narrow:
            found.notes.append(f"{recording.name} has only a telephone's band.")
        if words is not None:
            require_room(model, words, recording.name, recording.seconds)
    except VoicefitError as error:
        found.problems.append(str(error))
    return found
