"""The results of comparing methods, summed over trials."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from voicefit.base.arrays import Ints
from voicefit.base.errors import VoicefitError
from voicefit.evaluation.grid import Condition, TrialResult
from voicefit.evaluation.scoring import paired_bootstrap


@dataclass(frozen=True)
class Cell:
    """One method at one length of enrolment."""

    method: str
    seconds: float  # the most audio allowed
    enrolled_seconds: float  # used, on average
    wer: float  # per cent
    errors: int
    difference: float  # from no adaptation, in points
    interval: tuple[float, float]  # of that difference: 95%, by the paired bootstrap
    speaker_errors: dict[str, int]
    profile_bytes: int  # on average
    enrol_cpu_seconds: float  # for a speaker on average, from audio to profile, counting no errors
    utterance_errors: list[int]  # in one order for all cells, so that any two can be paired
    confusions: list[tuple[str, str, int]]  # under a grammar: what was said, what was heard, and how often


@dataclass(frozen=True)
class Report:
    model_fingerprint: str
    cross_validated: bool
    words: int
    unadapted_wer: float
    speaker_words: dict[str, int]
    unadapted_speaker_errors: dict[str, int]
    cells: tuple[Cell, ...]
    utterance_words: list[int]
    unit: str  # "words" or, under a grammar, "commands": what all the counts and rates are of

    def gains(self, cell: Cell) -> dict[str, float]:
        """The points by which each speaker's error rate fell."""
        return {
            speaker: 100 * (self.unadapted_speaker_errors[speaker] - cell.speaker_errors[speaker]) / words
            for speaker, words in self.speaker_words.items()
            if words
        }

    @property
    def best(self) -> Cell:
        return min(self.cells, key=lambda cell: cell.errors)

    def confusion_table(self) -> list[list[str]]:
        """For the best cell; empty if it confused no commands."""
        rows = [[said, heard or "(no match)", str(times)] for said, heard, times in self.best.confusions]
        return rows and [["said", f"heard, with {self.best.method} at {self.best.seconds:g} s", "times"], *rows]

    def table(self) -> list[list[str]]:
        """A header, then a row for no adaptation and for each cell."""
        rows = [
            [
                "method",
                "seconds",
                "used",
                "errors %" if self.unit == "words" else "commands missed %",
                "change",
                "95% interval",
                "worse",
                "profile kB",
                "enrol CPU s",
            ],
            ["no profile", "", "", f"{self.unadapted_wer:.2f}", "", "", "", "", ""],
        ]
        for cell in self.cells:
            gains = self.gains(cell).values()
            rows.append(
                [
                    cell.method,
                    f"{cell.seconds:g}",
                    f"{cell.enrolled_seconds:.1f}",
                    f"{cell.wer:.2f}",
                    f"{cell.difference:+.2f}",
                    "{:+.2f} to {:+.2f}".format(*cell.interval),
                    f"{sum(gain < 0 for gain in gains)} of {len(gains)}",
                    f"{cell.profile_bytes / 1000:.1f}",
                    f"{cell.enrol_cpu_seconds:.3f}",
                ]
            )
        return rows


def summarise(
    fingerprint: str, cross_validated: bool, unit: str, conditions: list[Condition], results: list[TrialResult]
) -> Report:
    def by_speaker(counts: list[Ints]) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for result, some in zip(results, counts, strict=True):
            totals[result.speaker] += int(some.sum())
        return dict(totals)

    words, unadapted = ([np.array(getattr(r.unadapted, name), int) for r in results] for name in ("sizes", "errors"))
    total = int(np.concatenate(words).sum())
    if not total:
        raise VoicefitError("the test speech has no words to score against.")
    cells = []
    for number, condition in enumerate(conditions):
        outcomes = [result.outcomes[number] for result in results]
        errors = [np.array(outcome.marks.errors, int) for outcome in outcomes]
        confused = Counter(pair for outcome in outcomes for pair in outcome.marks.confusions)
        paired, count = paired_bootstrap(*map(np.concatenate, (errors, unadapted, words))), int(sum(map(sum, errors)))
        cells.append(
            Cell(
                method=condition.spec,
                seconds=condition.seconds,
                enrolled_seconds=float(np.mean([outcome.enrolled_seconds for outcome in outcomes])),
                wer=100 * count / total,
                errors=count,
                difference=paired.difference,
                interval=paired.interval,
                speaker_errors=by_speaker(errors),
                profile_bytes=round(np.mean([outcome.profile_bytes for outcome in outcomes])),
                enrol_cpu_seconds=float(np.mean([outcome.cpu_seconds for outcome in outcomes])),
                utterance_errors=np.concatenate(errors).tolist(),
                confusions=[(*pair, times) for pair, times in confused.most_common()],
            )
        )
    rate = 100 * int(np.concatenate(unadapted).sum()) / total
    speakers = by_speaker(words), by_speaker(unadapted)
    return Report(
        fingerprint, cross_validated, total, rate, *speakers, tuple(cells), np.concatenate(words).tolist(), unit
    )
