"""Estimators that hold others: they may hide their methods until fitted, and hide a fit that ran out."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, SGDClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import bvdesk
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learning_set import LearningSet
from tests.engine.running import experiment, plan_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RNG = np.random.default_rng(0)
X = RNG.uniform(size=(80, 3))
NUMBERS = X @ [1.0, 2.0, 0.0] + RNG.normal(0, 0.2, size=80)
BITS = (np.median(NUMBERS) < NUMBERS).astype(int)
STACK = StackingRegressor([("ridge", Ridge())], cv=2)


class Opaque:
    """The same estimator, with methods that are always there."""

    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, x, y):
        self.fitted = clone(self.estimator).fit(x, y)

    def predict(self, x):
        return self.fitted.predict(x)

    def predict_proba(self, x):
        return self.fitted.predict_proba(x)


class OwnStack(StackingClassifier):
    def __init__(self):
        super().__init__([("bayes", GaussianNB())], cv=2)


class OwnMachine(SVC):
    pass


def searched(model):
    return GridSearchCV(Pipeline([("model", "passthrough")]), {"model": [model]}, cv=2, scoring="r2")


def result(estimator, y=BITS, **settings):
    return bvdesk.decompose(estimator, X, y, 2, workers=1, protocol="disjoint", **settings).to_dict()


@pytest.mark.parametrize(
    ("estimator", "y", "loss"),
    [
        (STACK, NUMBERS, "squared"),
        (make_pipeline(StandardScaler(), STACK), NUMBERS, "squared"),
        (searched(Ridge()), NUMBERS, "squared"),
        (StackingClassifier([("bayes", GaussianNB())], cv=2), BITS, "log"),
        (searched(DecisionTreeClassifier(random_state=0)), BITS, "brier"),  # its probabilities are 0 and 1
    ],
)
def test_an_estimator_that_hides_its_methods_until_fitted_is_measured(estimator, y, loss):
    found, expected = (result(one, y, loss=loss)["rows"][0] for one in (estimator, Opaque(estimator)))
    assert found["terms"]["error"] == expected["terms"]["error"]


def test_a_method_that_fitting_does_not_bring_is_still_missed():
    with pytest.raises(bvdesk.InputError, match="predict"):
        result(make_pipeline(StandardScaler()))
    with pytest.raises(bvdesk.InputError, match="gives no probabilities"):
        result(searched(RidgeClassifier()), loss="log")


def test_a_file_may_name_a_class_that_gains_probabilities_by_fitting():
    def plan(name):
        learner = {"kind": "sklearn", "estimator": f"{__name__}.{name}"}
        return plan_of(experiment("gaussians", learner, loss="log"), [learner["estimator"]])

    assert plan("OwnStack").loss.needs_probabilities
    with pytest.raises(bvdesk.InputError, match="gives no probabilities"):
        plan("OwnMachine")


WRAPPERS = {
    "grid": lambda inner: GridSearchCV(inner, {"C": [1, 10]}, cv=2),
    "limit in the grid": lambda inner: RandomizedSearchCV(
        LogisticRegression(), {"max_iter": np.array([inner.max_iter])}, n_iter=1, cv=2
    ),
    "pipeline in a grid": lambda inner: searched(make_pipeline(StandardScaler(), inner)),
    "early step": lambda inner: make_pipeline(NMF(1, init="random", max_iter=inner.max_iter), GaussianNB()),
    "bagging": lambda inner: BaggingClassifier(inner, n_estimators=2),
    "voting": lambda inner: VotingClassifier([("bayes", GaussianNB()), ("inner", inner)]),
    "stack": lambda inner: StackingClassifier([("bayes", GaussianNB())], inner, cv=2),
    "calibration": lambda inner: CalibratedClassifierCV(inner, cv=2),
    "one against the rest": OneVsRestClassifier,
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_fit_that_runs_out_of_iterations_is_reported_whatever_holds_it(wrapper):
    for limit in (1, 500):
        warnings = result(WRAPPERS[wrapper](LogisticRegression(max_iter=limit)))["warnings"]
        assert any("before converging" in warning for warning in warnings) == (limit == 1)


@pytest.mark.parametrize(
    "estimator",
    [
        SGDClassifier(max_iter=3, tol=None),
        make_pipeline(LatentDirichletAllocation(2, max_iter=1), GaussianNB()),
        searched(HistGradientBoostingClassifier(max_iter=2)),
    ],
)
def test_iterations_that_were_asked_for_are_no_failure_to_converge(estimator):
    assert not any("converging" in warning for warning in result(estimator)["warnings"])


def test_our_bagging_reports_its_members_even_if_the_first_saw_one_class():
    base = {
        "kind": "sklearn",
        "estimator": "sklearn.linear_model.LogisticRegression",
        "params": {"max_iter": 1},
    }
    bagging = parse_learner({"kind": "bagging", "size": 12, "base": base})
    data = LearningSet(100 * X[:3], np.array([0, 0, 1]), 2)
    assert all(bagging.fit(data, seed).measures(0).get("unconverged") for seed in range(6))
