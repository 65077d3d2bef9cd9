from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_score

from bvdesk.engine.warnings import warnings_of
from bvdesk.errors import InputError
from bvdesk.learners.base import fit_variants
from bvdesk.learners.linear import homotopy
from bvdesk.learners.linear.basis import GaussianBasis, Linear, Polynomial
from bvdesk.learners.selection.select import Select
from bvdesk.learning_set import LearningSet
from tests.engine.running import estimate_of, sweep

LASSO = {"kind": "linear", "penalty": "l1", "ln_lambda": 0}


def sample(rows, inputs, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((rows, inputs))
    return LearningSet(
        x, 3 + np.sin(5 * x[:, 0]) + x[:, -1] + 0.3 * rng.normal(size=rows), input_range=(0, 1)
    )


def along(learner, ln_lambdas, data):
    return fit_variants([learner.changed(penalty="l1", ln_lambda=one) for one in ln_lambdas], data, 0)


def scikit(ln_lambda, rows):
    return Lasso(np.exp(ln_lambda) / rows, tol=1e-13, max_iter=1_000_000)


@pytest.mark.parametrize(
    ("learner", "rows", "inputs"),
    [(Linear(), 60, 8), (Linear(), 15, 40), (Polynomial(degree=3), 40, 2), (GaussianBasis(), 25, 1)],
)
def test_the_path_has_scikit_learns_weights_and_zeros(learner, rows, inputs):
    data, ln_lambdas = sample(rows, inputs), [0, -4, 5, -2, 1]
    fit, columns = along(learner, ln_lambdas, data), learner.features(data).design(data.x)[1:].T
    for variant, ln_lambda in enumerate(ln_lambdas):
        theirs = scikit(ln_lambda, rows).fit(columns, data.y)
        np.testing.assert_allclose(
            fit.explain(variant).values[:, 0], [theirs.intercept_, *theirs.coef_], atol=1e-7
        )
        np.testing.assert_allclose(fit.predict(data.x)[variant, :, 0], theirs.predict(columns), atol=1e-7)
        assert fit.measures(variant) == {"nonzero": np.count_nonzero(theirs.coef_), "unconverged": 0}


@pytest.mark.parametrize("seed", range(20))
def test_ties_copies_and_dependent_columns_reach_the_least_objective(seed):
    rng = np.random.default_rng(seed)
    flags = rng.integers(2, size=(12, 6))
    x = np.column_stack([flags, flags[:, 0], 1 - flags[:, 1], np.eye(3)[np.arange(12) % 3], np.full(12, 0.1)])
    data = LearningSet(x, rng.integers(4, size=12).astype(float))

    def objective(predicted, weights):
        return np.sum((predicted - data.y) ** 2) / 2 + np.exp(-2) * np.abs(weights).sum()

    ours, theirs = along(Linear(), [-2], data), scikit(-2, 12).fit(x, data.y)
    least = objective(theirs.predict(x), theirs.coef_)
    assert objective(ours.predict(x)[0, :, 0], ours.explain(0).values[1:]) == pytest.approx(least)
    assert not ours.measures(0)["unconverged"]


def test_no_penalty_is_least_squares_and_so_is_a_vanishing_one():
    data = sample(30, 1)
    free, faint = along(Polynomial(degree=7), [None, -60], data).predict(data.x)
    np.testing.assert_array_equal(free, Polynomial(degree=7).fit(data, 0).predict(data.x)[0])
    np.testing.assert_allclose(faint, free, atol=1e-7)


def test_a_shift_of_the_target_moves_only_the_constant():
    data = sample(30, 5)
    plain, shifted = (
        along(Linear(), [-1], one).predict(data.x) for one in (data, replace(data, y=data.y + 1e9))
    )
    np.testing.assert_allclose(shifted - 1e9, plain, atol=1e-5)


def test_a_path_that_is_cut_short_is_warned_of(monkeypatch):
    settings = {"sweep": sweep("ln_lambda", -3, 20)}
    assert warnings_of(estimate_of("friedman1", LASSO, **settings)) == []
    monkeypatch.setattr(homotopy, "BENDS_PER_TERM", 0)
    (warning,) = warnings_of(estimate_of("friedman1", LASSO, **settings))
    assert warning.startswith("Linear, lasso at ln_lambda = -3: some lasso fits did not converge")


@pytest.mark.parametrize(
    ("problem", "learner", "reason"),
    [
        ("waveform", LASSO, 'classes need "l2"'),
        ("sine", LASSO | {"ln_lambda": "evidence"}, "the lasso needs a number"),
        (
            "sine",
            {"kind": "select", "by": "evidence", "base": LASSO, "parameter": "ln_lambda", "values": [0, 1]},
            'by evidence needs the penalty "l2"',
        ),
    ],
)
def test_what_the_lasso_cannot_do_is_refused(problem, learner, reason):
    with pytest.raises(InputError, match=reason):
        estimate_of(problem, learner)


def scores(by, ln_lambdas, data):
    select = Select(base=Linear(penalty="l1"), parameter="ln_lambda", values=ln_lambdas, by=by)
    return select.fit(data, 0).explain(0).scores


def test_leave_one_out_refits_the_lasso():
    data, rule = sample(15, 4), {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error"}
    expected = [-cross_val_score(scikit(one, 14), data.x, data.y, **rule).mean() for one in (-2, 0)]
    np.testing.assert_allclose(scores("loo", [-2, 0], data), expected)


def test_the_criteria_count_the_weights_that_are_kept():
    data = sample(40, 6)
    theirs = [one.fit(data.x, data.y) for one in (LinearRegression(), scikit(0, 40))]
    expected = [
        40 * np.log(np.mean((one.predict(data.x) - data.y) ** 2)) + 2 * (1 + np.count_nonzero(one.coef_))
        for one in theirs
    ]
    np.testing.assert_allclose(scores("aic", ["none", 0], data), expected)
