"""Learning, at training time, the tree, reductions and speaker directions that the MLLR methods use."""

from dataclasses import replace
from functools import partial

import numpy as np

from voicefit.acoustic.gmm import Gmm
from voicefit.acoustic.regression import Reduction, SpeakerDirections
from voicefit.acoustic.statistics import GmmStats
from voicefit.acoustic.topology import SILENCE
from voicefit.adaptation.components import independent_components, learn_reduction, principal_components
from voicefit.adaptation.mllr import Mllr
from voicefit.adaptation.regression_tree import grow_regression_tree
from voicefit.adaptation.transform_learning import thinned
from voicefit.base.arrays import Flags, Floats
from voicefit.base.workers import Workers
from voicefit.model.changes import Adapted
from voicefit.model.model import GaussianSet, Model, Prior, prior_name

_ANALYSES = {"pca": principal_components, "ica": independent_components}
_DIRECTIONS = 40
_SPEAKER_MLLR = Mllr(threshold=0, classes=1, tau=200)


def with_tree_and_reductions(model: Model, workers: Workers | None = None) -> Model:
    sets: list[GaussianSet] = ["plain", "adaptive"] if model.adaptive else ["plain"]
    is_silence = model.context.phones_of_states() == SILENCE
    learn = partial(_tree_and_reductions, is_silence, model.front_end.blocks)
    learned = (workers or Workers(1)).map(learn, [Adapted.unchanged(model, which).gmm for which in sets])
    named = {prior_name(which, k): prior for own, which in zip(learned, sets, strict=True) for k, prior in own.items()}
    return replace(model, priors=model.priors | named)


def _tree_and_reductions(is_silence: Flags, blocks: int, gmm: Gmm) -> dict[str, Prior]:
    tree = grow_regression_tree(gmm, is_silence[gmm.owners])
    centres = np.array([gmm.means[tree.leaves == leaf].mean(axis=0) for leaf in np.unique(tree.leaves)])
    priors: dict[str, Prior] = {"tree": tree}
    for name, analyse in _ANALYSES.items():
        for over, points in (("means", gmm.means), ("classes", centres)):
            priors[f"{name}-{over}"] = learn_reduction(points, blocks, analyse)
    return priors


def speaker_move(model: Model, stats: GmmStats) -> Floats:
    """One training speaker's Δ, from the statistics of their speech."""
    blocks = model.front_end.blocks
    evidence = _SPEAKER_MLLR.evidence(Adapted.unchanged(model), stats, blocks, model.plain.dim // blocks)
    return evidence.equations().solve_rows()[0]


def with_directions(model: Model, moves: list[Floats]) -> Model:
    if not moves:
        return model
    directions = principal_directions(np.array(thinned(moves)), Adapted.unchanged(model).prior("pca-means", Reduction))
    return replace(model, priors=model.priors | {prior_name("plain", "directions"): directions})


def principal_directions(moves: Floats, whitening: Reduction) -> SpeakerDirections:
    """The principal axes of the speakers' moves, measured by how far they take the means."""
    whitened = SpeakerDirections(moves).through(whitening, None).reshape(len(moves), -1)
    mixes = np.linalg.svd(whitened, full_matrices=False)[0][:, :_DIRECTIONS]
    return SpeakerDirections((np.tensordot(mixes.T, moves, 1) / np.sqrt(len(moves))).astype(np.float32))
