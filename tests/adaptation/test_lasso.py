import numpy as np
import pytest
from sklearn.linear_model import Lasso

from voicefit.acoustic.sgmm_equations import Quadratics
from voicefit.adaptation.lasso import coordinate_descent, gpsr

pytestmark = pytest.mark.parametrize("solve", [coordinate_descent, gpsr])


def regressions(rng, rows):
    inputs = rng.standard_normal((30, rows, 12)) * np.geomspace(3, 0.5, 12)
    targets = 2 * rng.standard_normal((30, rows))
    return inputs, targets, Quadratics(np.einsum("nrs,nr->ns", inputs, targets), inputs.mT @ inputs)


@pytest.mark.parametrize("rows", [6, 40])
def test_the_optimality_conditions_hold_with_exact_zeros(rng, solve, rows):
    problems, penalties = regressions(rng, rows)[2], rng.uniform(2, 10, (30, 12))
    steps = solve(problems, penalties)
    left, moved = problems.after(steps).gradients, steps != 0
    assert 0.1 < moved.mean() < 0.9
    np.testing.assert_allclose(left[moved], (penalties * np.sign(steps))[moved], atol=2e-3)
    assert (np.abs(left) <= penalties + 2e-3).all()


def test_the_answer_is_scikit_learns(rng, solve):
    inputs, targets, problems = regressions(rng, 40)
    lasso = Lasso(8 / 40, fit_intercept=False, tol=1e-12)
    expected = np.array([lasso.fit(*pair).coef_ for pair in zip(inputs, targets, strict=True)])
    steps = solve(problems, np.full((30, 12), 8.0))
    np.testing.assert_allclose(steps, expected, atol=1e-4)
    np.testing.assert_array_equal(steps == 0, expected == 0)


def test_no_penalty_gives_maximum_likelihood_and_a_large_one_no_change(rng, solve):
    problems = regressions(rng, 40)[2]
    np.testing.assert_allclose(solve(problems, np.zeros((30, 12))), problems.solve(), atol=1e-3)
    assert not solve(problems, np.full((30, 12), 1e4)).any()
