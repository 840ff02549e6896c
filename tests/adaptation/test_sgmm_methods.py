from dataclasses import replace

import numpy as np
import pytest
from toys import draw_sgmm, random_sgmm, toy_model

from voicefit.acoustic.sgmm_scorer import SgmmScorer
from voicefit.acoustic.sgmm_statistics import SgmmStats
from voicefit.adaptation.fmllr import Fmllr
from voicefit.adaptation.state_vectors import L1Vectors, MapVectors, MlVectors
from voicefit.adaptation.subspace import MapProjections, MlMixing, MlProjections, SpeakerVector
from voicefit.model.changes import Adapted, vector_regressors


def estimate(method, base, truth, speech):
    """With the frames shared out as the `truth` would, so that one step can reach it."""
    stats = SgmmStats.gather(base.sgmm, speech[0], SgmmScorer(truth).share(*speech))
    return method.estimate(base, stats).apply(base)


@pytest.fixture
def base(rng):
    model = toy_model(rng)
    sgmm = random_sgmm(rng, model.context.states, most=1).with_subspace(weight_projections=np.zeros((5, 3)))
    return Adapted(model, "plain", sgmm)


@pytest.mark.parametrize(
    "method",
    [
        MlVectors(),
        *(MapVectors(tau=0.01, prior=prior) for prior in ("identity", "diagonal", "full")),
        L1Vectors(solver="gpsr"),
        L1Vectors(weighted=True, reweight=2),
    ],
)
def test_moved_vectors_are_recovered(rng, base, method):
    truth = replace(base.sgmm, vectors=base.sgmm.vectors + rng.uniform(-0.5, 0.5, base.sgmm.vectors.shape).astype("f4"))
    found = estimate(method, base, truth, draw_sgmm(rng, truth, 60_000)).sgmm
    np.testing.assert_allclose(found.vectors, truth.vectors, atol=0.1)


def test_only_a_shared_map_moves_unvisited_states(rng, base):
    regressors = vector_regressors(base)
    moves = regressors[:, :5] @ (0.3 * rng.standard_normal((5, 3))).astype("f4")
    truth = replace(base.sgmm, vectors=base.sgmm.vectors + moves)
    features, states = draw_sgmm(rng, truth, 20_000)
    speech = features, np.where(states % 5, states, -1)
    alone, shared = (estimate(L1Vectors(share=share), base, truth, speech).sgmm.vectors[::5] for share in (False, True))
    np.testing.assert_array_equal(alone, base.sgmm.vectors[::5])
    assert np.linalg.norm(shared - truth.vectors[::5]) < 0.6 * np.linalg.norm(moves[::5])


def test_moved_projections_are_recovered_and_a_prior_holds_them_back(rng, base):
    before = base.sgmm.subspace.projections
    truth = base.sgmm.with_subspace(projections=before + 0.5)
    speech = draw_sgmm(rng, truth, 40_000)
    free, held = (estimate(m, base, truth, speech).sgmm.subspace for m in (MlProjections(), MapProjections(tau=8000)))
    np.testing.assert_allclose(free.projections - before, 0.5, atol=0.08)
    assert (held.projections - before).mean() == pytest.approx(0.25, abs=0.05)


def test_new_covariances_are_recovered(rng, base):
    truth = base.sgmm.with_subspace(covariances=0.6 * base.sgmm.subspace.covariances + 0.3 * np.eye(4))
    found = estimate(MlMixing(), base, truth, draw_sgmm(rng, truth, 40_000)).sgmm
    np.testing.assert_allclose(found.subspace.covariances, truth.subspace.covariances, atol=0.08)


def test_a_speakers_vector_is_recovered(rng, base):
    truth = base.sgmm.spoken_by(np.array([0.7, -0.4], "f4"))
    found = estimate(SpeakerVector(), base, truth, draw_sgmm(rng, truth, 5000)).sgmm
    np.testing.assert_allclose(found.speaker, truth.speaker, atol=0.03)


@pytest.mark.parametrize("speaker", [[0, 0], [0.7, -0.4]])
def test_fmllr_recovers_a_known_transform_under_full_covariances(rng, base, speaker):
    base = replace(base, acoustic=base.sgmm.spoken_by(np.array(speaker, "f4")))
    clean, states = draw_sgmm(rng, base.sgmm, 30_000)
    truth = np.eye(4, 5) + 0.2 * rng.standard_normal((4, 5))
    heard = np.linalg.solve(truth[:, :-1], (clean - truth[:, -1]).T).T.astype(np.float32)
    stats = Fmllr.statistics.gather(base.sgmm, heard, SgmmScorer(base.sgmm).share(clean, states))
    np.testing.assert_allclose(Fmllr(tau=0).estimate(base, stats).transform.matrix, truth, atol=0.04)
