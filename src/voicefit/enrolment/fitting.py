"""The loop over methods: align, gather, estimate."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from voicefit.adaptation.method import Method
from voicefit.enrolment.takes import Take
from voicefit.model.changes import Adapted, Change
from voicefit.model.model import Model
from voicefit.model.scoring import scorer_for

_BATCH = 32  # utterances whose statistics are gathered at once


def fit_chain(model: Model, methods: list[Method], takes: list[Take]) -> tuple[Adapted, tuple[Change, ...]]:
    """Estimate each method under the changes before it. `takes` arrive aligned with no profile."""
    adapted = Adapted.unchanged(model, "adaptive" if any(method.moves_features for method in methods) else "plain")
    changes: list[Change] = []
    for method in methods:
        trial = adapted
        for turn in range(method.passes):
            if changes or turn:
                takes = [take.realigned(trial) for take in takes]
            batches = (takes[first : first + _BATCH] for first in range(0, len(takes), _BATCH))
            stats = reduce(add, (_gather(method, adapted, trial, batch) for batch in batches))
            change = method.estimate(adapted, stats)
            if change is None:
                break
            trial = change.apply(adapted)
        if change:
            adapted = trial
            changes.append(change)
    return adapted, tuple(changes)


def _gather(method: Method, adapted: Adapted, trial: Adapted, takes: list[Take]) -> object:
    """Statistics for changing `adapted`, with the frames shared out under `trial`."""
    features = np.concatenate([take.speech.features for take in takes])
    states = np.concatenate([take.states(method.uses_pauses) for take in takes])
    posteriors = scorer_for(trial).share(features, states)
    weights = np.concatenate([take.weights for take in takes])[posteriors.frames]
    posteriors = replace(posteriors, shares=posteriors.shares * weights, states=states)
    return method.statistics.gather(adapted.acoustic, scorer_for(adapted).transformed(features), posteriors)
