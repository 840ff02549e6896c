"""Finding silence and steady noise, and where to cut a long recording, from its cepstra alone."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voicefit.base.arrays import Flags, Floats, Ints, Records, percentiles, running_totals

LONGEST_WHOLE = 3600  # frames; a longer recording is cut
_BLOCK = 10  # frames; the unit of all that follows
_STEADY_BLOCKS = 6
_STEADY_DRIFT, _STEADY_DB = 0.4, 1.5
_FAINT_DB = 38.0  # under the recording's loud blocks
_PAUSE_DB, _PAUSE_REACH = 18.0, 10  # under the loudest within so many blocks
_CHANCES_APART, _LONGEST_PIECE = 5, 300
_CUT_COST, _SHORT_PAUSE_COST, _NO_PAUSE_COST = 80.0, 250.0, 2000.0  # nats


def steady_frames(cepstra: Floats, decibel: float) -> Flags:
    """Speech changes from one tenth of a second to the next. Noise only flickers, however loud it is."""
    blocks = _in_blocks(cepstra)
    if len(blocks) < _STEADY_BLOCKS:
        return np.zeros(len(cepstra), bool)
    means = np.einsum("bfd->bd", blocks) / _BLOCK
    flicker = np.einsum("bfd,bfd->bd", blocks[..., 1:], blocks[..., 1:]) / _BLOCK - means[:, 1:] ** 2
    drift = _moving(means.astype(np.float64) ** 2, _STEADY_BLOCKS) - _moving(means, _STEADY_BLOCKS) ** 2
    unchanging = (drift[:, 1:] / (_moving(flicker, _STEADY_BLOCKS) + 0.01)).mean(axis=1) < _STEADY_DRIFT
    peaks = blocks[..., 0].max(axis=1) / decibel
    unchanging &= drift[:, 0] < (_STEADY_DB * decibel) ** 2
    lively = peaks[~_covered(unchanging)]
    faint = peaks < (percentiles(lively, [90])[0] if len(lively) else np.inf) - _FAINT_DB
    steady = _covered(unchanging | (_moving(faint, _STEADY_BLOCKS) == 1))
    inside = np.convolve(~steady, np.ones(3), "same") == 0  # an edge may hold the start of a word
    return inside.take(np.arange(len(cepstra)) // _BLOCK, mode="clip")


def cut_up(cepstra: Floats, steady: Flags, decibel: float) -> list[tuple[int, int]]:
    """Cut in pauses, and most readily where the mean changes, as it does with the speaker."""
    blocks, still = _in_blocks(cepstra), _in_blocks(steady).all(axis=1)
    peaks = blocks[..., 0].max(axis=1) / decibel
    depth = np.where(still, np.inf, _around(np.where(still, peaks.min(), peaks), _PAUSE_REACH).max(axis=1) - peaks)
    quiet = (depth / _PAUSE_DB).clip(0, 1)
    costs = _CUT_COST + _NO_PAUSE_COST * (1 - (quiet + np.roll(quiet, 1)) / 2)
    costs += _SHORT_PAUSE_COST * (1 - _around(quiet**2, 3).mean(axis=1))
    groups = costs[_CHANCES_APART : len(costs) // _CHANCES_APART * _CHANCES_APART].reshape(-1, _CHANCES_APART)
    chances = np.append(0, _CHANCES_APART * np.arange(1, len(groups) + 1) + groups.argmin(axis=1))

    spoken, means = (quiet < 1).astype(np.float32), blocks.mean(axis=1)
    sample = blocks[quiet < 1] if len(blocks) < 2000 else blocks[np.flatnonzero(spoken)[:: len(blocks) // 1000]]
    scaled = spoken[:, None] * means / (sample.std(axis=(0, 1)) + 1e-3 if len(sample) else 1)
    sums = np.add.reduceat(np.column_stack([scaled, spoken]), chances, dtype=np.float64)
    chosen = _cheapest_cuts(running_totals(sums), np.append(costs[chances], 0))
    return list(pairwise([*(_BLOCK * chances[chosen]).tolist(), len(cepstra)]))


def _cheapest_cuts(totals: Floats, costs: Floats) -> Ints:
    """Each piece gains what its own mean adds to the likelihood. `totals` run over the sums, and then the counts."""
    best, before = np.zeros(len(totals)), np.zeros(len(totals), np.int64)
    for i in range(1, len(totals)):
        low = max(0, i - _LONGEST_PIECE // _CHANCES_APART)
        sums = totals[i] - totals[low:i]
        options = best[low:i] + _BLOCK / 2 * np.vecdot(sums[:, :-1], sums[:, :-1]) / np.maximum(sums[:, -1], 1)
        before[i] = low + options.argmax()
        best[i] = options[before[i] - low] - costs[i]
    chosen = [before[-1]]
    while chosen[-1]:
        chosen.append(before[chosen[-1]])
    return np.array(chosen[::-1])


def _in_blocks(frames: Records) -> Records:
    return frames[: len(frames) // _BLOCK * _BLOCK].reshape(-1, _BLOCK, *frames.shape[1:])


def _moving(values: Records, width: int) -> Floats:
    totals = running_totals(values)
    return (totals[width:] - totals[:-width]) / width


def _covered(windows: Flags) -> Flags:
    return np.convolve(windows, np.ones(_STEADY_BLOCKS)) > 0


def _around(values: Records, reach: int) -> Records:
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
