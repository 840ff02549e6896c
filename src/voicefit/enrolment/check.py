"""Whether adapting helps, judged on speech that the estimate has not seen."""

from dataclasses import replace

import numpy as np

from voicefit.adaptation.method import Method
from voicefit.base.arrays import offsets_of
from voicefit.base.errors import VoicefitError
from voicefit.enrolment.fitting import Take, fit_chain
from voicefit.model.model import Model
from voicefit.model.scoring import scorer_for

_HELD_OUT_SHARE = 0.2
_FEWEST_HELD_OUT = 30  # frames


def held_out_gain(model: Model, methods: list[Method], takes: list[Take]) -> float | None:
    """Fit the chain without the last fifth of the speech, and see how much likelier it makes that fifth, a frame."""
    speech = np.flatnonzero(np.concatenate([take.chosen() for take in takes]))
    held = int(_HELD_OUT_SHARE * len(speech))
    if held < _FEWEST_HELD_OUT:
        return None
    starts = offsets_of([len(take.usable) for take in takes])
    seen = [np.arange(len(take.usable)) + start < speech[-held] for take, start in zip(takes, starts, strict=False)]
    shortened = [replace(take, usable=usable) for take, usable in zip(takes, seen, strict=True) if usable.any()]
    scorer = scorer_for(fit_chain(model, methods, shortened)[0])
    gains = []
    for take, usable in zip(takes, seen, strict=True):
        if (unseen := take.chosen() & ~usable).any():
            try:
                gains.append(np.diff(take.speech.align(scorer).totals - take.path.totals, prepend=0)[unseen])
            except VoicefitError:
                return None
    return float(np.concatenate(gains).mean())
