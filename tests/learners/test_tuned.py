"""The learners that tune themselves, against scikit-learn's."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import make_classification, make_friedman1, make_regression
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.metrics import log_loss, mean_squared_error

from bvdesk.learners.catalogue import parse_learner
from bvdesk.learners.tuned_process import _minus_evidence
from bvdesk.learning_set import LearningSet


def predicted(kind, x, y, rows, classes=0):
    data = LearningSet(x[:rows], y[:rows], classes)
    return parse_learner({"kind": kind}).fit(data, 0).predict(x[rows:])[0]


def test_histogram_boosting_is_as_good_as_scikit_learns_for_numbers():
    x, y = make_friedman1(4000, noise=1, random_state=0)
    theirs = HistGradientBoostingRegressor(max_iter=60).fit(x[:1500], y[:1500]).predict(x[1500:])
    ours = predicted("histogram_boosting", x, y, 1500)
    assert mean_squared_error(y[1500:], ours) < mean_squared_error(y[1500:], theirs)


@pytest.mark.parametrize("classes", [2, 3])
def test_histogram_boosting_is_as_good_as_scikit_learns_for_classes(classes):
    x, y = make_classification(3000, 8, n_informative=4, n_classes=classes, flip_y=0.1, random_state=0)
    theirs = HistGradientBoostingClassifier(max_iter=30).fit(x[:1000], y[:1000]).predict_proba(x[1000:])
    ours = predicted("histogram_boosting", x, y, 1000, classes)
    assert ours.sum(axis=1) == pytest.approx(1)
    assert log_loss(y[1000:], ours) < 1.05 * log_loss(y[1000:], theirs)


@pytest.mark.parametrize("noise", [1, 300])
def test_the_tuned_linear_model_is_as_good_as_scikit_learns_tuned_ridge(noise):
    x, y = make_regression(2080, 40, noise=noise, bias=1000, random_state=0)
    theirs = RidgeCV(np.logspace(-4, 4, 17)).fit(x[:80], y[:80]).predict(x[80:])
    ours = predicted("tuned_linear", x, y, 80)
    assert mean_squared_error(y[80:], ours) < 1.15 * mean_squared_error(y[80:], theirs)


def test_among_many_inputs_it_is_as_good_as_scikit_learns_tuned_lasso():
    x, y = make_regression(2070, 200, n_informative=5, noise=50, random_state=0)
    theirs = LassoCV(max_iter=10_000).fit(x[:70], y[:70]).predict(x[70:])
    assert mean_squared_error(y[70:], predicted("tuned_linear", x, y, 70)) < 1.15 * mean_squared_error(
        y[70:], theirs
    )


@pytest.mark.parametrize("rows", [600, 2000])
@pytest.mark.slow
def test_the_tuned_process_comes_near_the_noise_of_a_smooth_function(rows):
    x, y = make_friedman1(rows + 2000, noise=1, random_state=0)
    assert mean_squared_error(y[rows:], predicted("tuned_gaussian_process", x, y, rows)) < 1.3


def test_its_gradient_is_that_of_its_evidence():
    rng = np.random.default_rng(0)
    logs, x, y = rng.normal(size=5) / 2, rng.normal(size=(30, 3)), rng.normal(size=(30, 2))
    numeric = approx_fprime(logs, lambda at: _minus_evidence(at, x, y)[0], 1e-6)
    assert _minus_evidence(logs, x, y)[1] == pytest.approx(numeric, abs=1e-3)
