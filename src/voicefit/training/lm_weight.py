"""The weight of a language model, from how well it foresees the training transcripts."""

from contextlib import suppress

import numpy as np

from voicefit.base.errors import VoicefitError
from voicefit.corpus.utterance import Utterance
from voicefit.language.ngram import Ngram
from voicefit.language.text import fold, plain_words

_SAMPLE, _MOST_WORDS = 200, 30  # utterances, and the words of each
_LOG_PERPLEXITIES, _WEIGHTS = (3.6, 6.0), (17.0, 14.0)  # a model of the very prompts, and one of general English


def suited_weight(ngram: Ngram, utterances: list[Utterance]) -> float | None:
    """None if it knows none of their words."""
    numbers, log_probs = {fold(word): number for word, number in ngram.index.items()}, []
    for utterance in utterances[:: 1 + len(utterances) // _SAMPLE]:
        state = np.array([ngram.start])
        with suppress(VoicefitError):  # training has reported it
            for word in filter(numbers.__contains__, plain_words(utterance.text())[:_MOST_WORDS]):
                log_prob, state = ngram.step(state, np.array([numbers[word]]))
                log_probs.append(log_prob)
    return round(float(np.interp(-np.mean(log_probs), _LOG_PERPLEXITIES, _WEIGHTS)), 1) if log_probs else None
