"""The smoothers, best subset and the discriminants, against SciPy, scikit-learn and brute force."""

from itertools import combinations

import numpy as np
import pytest
from scipy.interpolate import make_smoothing_spline
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

from bvdesk.learners.catalogue import parse_learner
from bvdesk.learners.smoothers.local import Local
from bvdesk.learning_set import LearningSet, Shape


def predicted(x, y, new, classes=0, **settings):
    return parse_learner(settings).fit(LearningSet(x, y, classes), 0).predict(new)[0].squeeze()


@pytest.mark.parametrize(("rows", "penalty"), [(8, 1e-3), (60, 1e-5), (60, 1.0), (150, 1e-4)])
def test_the_spline_is_scipys_at_the_same_trace_and_straight_beyond_its_ends(rows, penalty):
    rng = np.random.default_rng(rows)
    x, y = np.sort(rng.random(rows)), rng.normal(size=rows)
    trace = np.trace(make_smoothing_spline(x, np.eye(rows), lam=penalty)(x))
    oracle, inside = make_smoothing_spline(x, y, lam=penalty), np.linspace(x[0], x[-1], 50)
    ours = predicted(x[:, None], y, np.append(inside, 2)[:, None], kind="spline", df=float(trace))
    assert ours == pytest.approx(
        np.append(oracle(inside), oracle(x[-1]) + (2 - x[-1]) * oracle(x[-1], 1)), abs=1e-4
    )


@pytest.mark.parametrize(("inputs", "df"), [(1, 2), (1, 7.5), (3, 4)])
def test_the_splines_trace_is_its_df_with_repeated_and_several_inputs(inputs, df):
    x = np.random.default_rng(0).random((30, inputs))
    x[1] = x[0]
    trace = sum(
        predicted(x, y, one[None], kind="spline", df=df) for y, one in zip(np.eye(30), x, strict=True)
    )
    assert trace == pytest.approx(1 + inputs * (df - 1), abs=1e-5)


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_local_regression_is_weighted_least_squares_at_each_point(degree):
    rng = np.random.default_rng(0)
    x, y, new = 5 * rng.random(40), rng.normal(size=40), np.linspace(0, 5, 9)
    oracle = [np.polyfit(x - at, y, degree, w=np.exp(-((x - at) ** 2) / (4 * 0.6**2)))[-1] for at in new]
    assert predicted(x[:, None], y, new[:, None], kind="local", width=0.6, degree=degree) == pytest.approx(
        oracle, abs=1e-6
    )


def test_a_local_quadratic_reproduces_a_quadratic_of_two_inputs():
    x = np.random.default_rng(0).random((60, 2))
    y = x[:, 0] * x[:, 1] - x[:, 1] ** 2
    assert predicted(x[:50], y[:50], x[50:], kind="local", width=0.3, degree=2) == pytest.approx(
        y[50:], abs=1e-6
    )


@pytest.mark.parametrize("size", range(1, 8))
def test_best_subset_is_what_brute_force_finds_among_correlated_inputs(size):
    rng = np.random.default_rng(size)
    x = rng.normal(size=(30, 7)) @ rng.normal(size=(7, 7))
    y = rng.normal(size=30) + x[:, 0] - x[:, 4]
    fits = {own: LinearRegression().fit(x[:, own], y) for own in combinations(range(7), size)}
    best = max(fits, key=lambda own: fits[own].score(x[:, own], y))
    assert predicted(x, y, x, kind="best_subset", size=size) == pytest.approx(fits[best].predict(x[:, best]))


def test_best_subset_takes_twenty_inputs_and_refuses_what_would_take_too_long():
    learner = parse_learner({"kind": "best_subset", "size": 20})
    assert learner.refusal(Shape(20, 0, 80)) is None
    assert "at most 5 here" in learner.refusal(Shape(50, 0, 80))


def test_the_discriminants_are_scikit_learns_and_bayes_rule():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 90, p=[0.5, 0.3, 0.2])
    x, new = (
        (rng.normal(size=(90, 3)) * (1 + y[:, None]) + y[:, None]) @ rng.normal(size=(3, 3)),
        rng.normal(size=(20, 3)),
    )
    for kind, oracle in (("lda", LinearDiscriminantAnalysis("lsqr")), ("naive_bayes", GaussianNB())):
        assert predicted(x, y, new, 3, kind=kind) == pytest.approx(
            oracle.fit(x, y).predict_proba(new), abs=1e-6
        )
    joint = np.array(
        [
            (y == one).mean()
            * multivariate_normal(x[y == one].mean(axis=0), np.cov(x[y == one].T, ddof=0)).pdf(new)
            for one in range(3)
        ]
    )
    assert predicted(x, y, new, 3, kind="qda") == pytest.approx((joint / joint.sum(axis=0)).T)
    assert predicted(x, y, new, 3, kind="qda", shrinkage=1) == pytest.approx(
        predicted(x, y, new, 3, kind="lda")
    )


@pytest.mark.parametrize(
    ("degree", "inputs", "width"), [(1, 1, 1e-4), (2, 1, 0.1), (1, 5, 0.1), (2, 3, 0.01)]
)
def test_local_regression_reproduces_its_own_polynomials_where_rows_are_sparse(degree, inputs, width):
    x, far = np.random.default_rng(0).standard_normal((2, 60, inputs))
    fit = Local(degree=degree, width=width).fit(LearningSet(x, (x**degree).sum(axis=1)), 0)
    assert fit.predict(2 * far)[0, :, 0] == pytest.approx(((2 * far) ** degree).sum(axis=1), abs=0.01)
