"""The time of each reading's solve at 10 of 36 dimensions, against unblocked full MLLR, with the whole enrolment's.

usage: mllr_solve.py MODEL ENROLMENT

MODEL is a `monophone-lpcc` one, such as paper_a.py leaves in its WORK. Times are means over the first speakers of
ENROLMENT, and the best of several repeats.
"""

import sys
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from measure import print_table

import voicefit
from voicefit.acoustic.posteriors import gaussian_posteriors
from voicefit.acoustic.regression import Reduction
from voicefit.acoustic.statistics import GmmStats
from voicefit.adaptation.mllr import Mllr
from voicefit.base.workers import one_blas_thread
from voicefit.corpus.reading import by_speaker
from voicefit.corpus.utterance import Utterance
from voicefit.enrolment.takes import Take
from voicefit.model.changes import Adapted
from voicefit.model.speech import Speech

THRESHOLD, DIMS, SPEAKERS = 200, 10, 8
FULL = f"mllr:threshold={THRESHOLD},shape=full"


def milliseconds(work: Callable[[], object], number: int) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.process_time, number=number, repeat=5)) / number


def times(model: voicefit.Model, spoken: list[Utterance]) -> dict[str, list[float]]:
    """For each reading: classes, then milliseconds to solve, to form the equations, and to enrol."""
    takes = [Take.of(Adapted.unchanged(model), Speech.of(model, u.load(16000), u.text())) for u in spoken]
    features = np.concatenate([take.speech.features for take in takes])
    states = np.concatenate([take.speech.states(take.path) for take in takes])
    stats = GmmStats.gather(model.plain, features, gaussian_posteriors(model.plain, features, states))
    adapted, blocks = Adapted.unchanged(model), model.front_end.blocks
    evidence, reduction = partial(Mllr(THRESHOLD).evidence, adapted, stats), adapted.prior("pca-means", Reduction)
    kept, dim = DIMS // blocks, model.plain.dim
    reduced, pca = evidence(blocks, kept, reduction), f"mllr-pca:threshold={THRESHOLD},dims={DIMS},form="
    readings = {
        FULL: evidence(1, dim),
        f"mllr:threshold={THRESHOLD},shape=block": evidence(blocks, dim // blocks),
        pca + "input": reduced,
        pca + "square": reduced,
        pca + "rows": reduced.projected(reduction.analysis[:, :kept]),
    }
    found = {}
    for spec, seen in readings.items():
        equations, synthesis = seen.equations(), reduction.synthesis[..., :kept].astype(float)
        solve = partial(equations.solve_coupled, synthesis) if spec.endswith("square") else equations.solve_rows
        enrol = partial(voicefit.adapt, model, spoken, spec, check=False, trust_transcripts=True)
        found[spec] = [
            len(seen.nodes),
            milliseconds(solve, 20),
            milliseconds(seen.equations, 3),
            milliseconds(enrol, 1),
        ]
    return found


def main(model_path: str, enrolment: str) -> None:
    model, speakers = voicefit.load_model(model_path), list(by_speaker(voicefit.read_corpus(enrolment)).values())
    with one_blas_thread():
        each = [times(model, spoken) for spoken in speakers[:SPEAKERS]]
    means = {spec: np.mean([found[spec] for found in each], axis=0) for spec in each[0]}
    print_table(
        ["method", "classes", "solve, ms", "times faster", "forming the equations, ms", "whole enrolment, ms"],
        (
            [
                f"`{spec}`",
                f"{count:.0f}",
                f"{solve:.3f}",
                f"{means[FULL][1] / solve:.0f}",
                f"{form:.2f}",
                f"{whole:.0f}",
            ]
            for spec, (count, solve, form, whole) in means.items()
        ),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
