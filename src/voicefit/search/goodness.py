"""How well aligned phones fit, and from that the probability that a phone, a word or a whole transcript is right.

A frame's misfit is log(1 + the phones that fit it better). Ranks mean the same under any model, and an accent costs
only a few places. `benchmarks/confidence.py` fits the weights.
"""

from dataclasses import dataclass

import numpy as np

from voicefit.acoustic.topology import NOISE, SILENCE
from voicefit.base.arrays import Floats, Ints, Records, run_starts
from voicefit.search.hearing import STRIDE, Hearing
from voicefit.search.transcript_graph import PAUSE

_MISMATCH_WEIGHTS = (5.78, 7.04, 4.47, -20.96)
_WORD_WEIGHTS = (-2.83, -1.37, -0.2, -0.38, 0.3, -1.38, 6.64)
_PHONE_WEIGHTS = (0.89, -0.56, -0.23, 1.15)
_SHORTEST = 3  # frames; a phone that was never said is squeezed to this
_FEWEST_JUDGED = 6  # phones; a shorter transcript is taken on trust
_NEIGHBOURS = 2  # words on each side
_STRAIN_MISFIT, _STRAIN = 1.7, 12.0  # a stretch is strained when its scored frames pass the first by this much in all


@dataclass(frozen=True)
class Placing:
    stays: Records
    misfits: Floats  # of each stay, the mean over the frames that count
    counted: Ints  # those that were scored, less any where the path and the best phone agree on silence

    @classmethod
    def of(cls, hearing: Hearing, frames: Ints, stays: Records) -> Placing:
        """`stays` count their way through `frames`."""
        phones = np.repeat(stays["phone"], stays["stop"] - stays["start"])
        counts = (frames % STRIDE == STRIDE // 2) & (phones != NOISE)
        counts &= (phones != SILENCE) | (hearing.ranks(frames, np.full(len(frames), SILENCE)) > 0)
        totals, counted = np.add.reduceat([np.log1p(hearing.ranks(frames, phones)) * counts, counts], stays["start"], 1)
        return cls(stays, totals / np.maximum(counted, 1), counted.astype(np.int32))

    @classmethod
    def unjudged(cls, stays: Records) -> Placing:
        return cls(stays, np.full(len(stays), np.nan), np.zeros(len(stays), np.int32))

    @classmethod
    def joined(cls, parts: list[Placing]) -> Placing:
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))

    @property
    def is_judged(self) -> bool:
        return not np.isnan(self.misfits).all()

    @property
    def spoken(self) -> Ints:
        """The stays that are phones of words."""
        return np.flatnonzero(self.stays["phone"] > NOISE)

    def is_strained(self) -> bool:
        """Whether some stretch fits as badly as a missing or added sentence would."""
        totals = np.append(0, np.cumsum((self.misfits - _STRAIN_MISFIT) * self.counted))
        return bool((totals - np.minimum.accumulate(totals)).max() > _STRAIN)

    def mismatch(self) -> float:
        """The log-odds that the transcript is another recording's, where that is as likely as not beforehand."""
        judged = np.count_nonzero(self.counted[self.spoken]) >= _FEWEST_JUDGED
        return float(self.mismatch_evidence() @ _MISMATCH_WEIGHTS) if judged else -np.inf

    def mismatch_evidence(self) -> Floats:
        overall = np.average(self.misfits, weights=self.counted)
        return np.array([self.misfits[self.spoken].mean(), overall, self._squeezed()[self.spoken].mean(), 1])

    def confidences(self) -> tuple[Floats, Floats]:
        """At each stay: its word's, and its own. They are NaN for pauses and noise, and if nothing was judged."""
        found = np.full((2, len(self.stays)), np.nan)
        if self.is_judged and len(self.spoken):
            words = self.word_evidence() @ _WORD_WEIGHTS
            found[:, self.spoken] = probability(np.array([words, self.phone_evidence(words) @ _PHONE_WEIGHTS]))
        return found[0], found[1]

    def word_evidence(self) -> Floats:
        """A row for each spoken stay, about its word."""
        stays, misfits = self.stays[self.spoken], self.misfits[self.spoken]
        firsts = run_starts(stays["word"])
        sizes = np.diff(firsts, append=len(stays))
        own, squeezed = (np.add.reduceat(each, firsts) / sizes for each in (misfits, self._squeezed()[self.spoken]))
        stray = np.pad(np.where(self.stays["word"] == PAUSE, (self.misfits - 1).clip(0) * self.counted, 0), 1)
        beside = np.log1p(stray[self.spoken[firsts]] + stray[self.spoken[firsts + sizes - 1] + 2])
        near = np.convolve(np.pad(own, _NEIGHBOURS, "symmetric"), np.ones(2 * _NEIGHBOURS + 1), "valid")
        columns = [own, squeezed, np.maximum.reduceat(misfits, firsts), beside, near / (2 * _NEIGHBOURS + 1), 1 / sizes]
        return np.repeat(np.column_stack([*columns, np.ones(len(own))]), sizes, axis=0)

    def phone_evidence(self, word_odds: Floats) -> Floats:
        own = self.misfits[self.spoken], self._squeezed()[self.spoken]
        return np.column_stack([word_odds, *own, np.ones(len(word_odds))])

    def _squeezed(self) -> Floats:
        return 1.0 * (self.stays["stop"] - self.stays["start"] <= _SHORTEST)


def probability(log_odds: Floats) -> Floats:
    return np.round(0.5 + 0.5 * np.tanh(log_odds / 2), 4)
