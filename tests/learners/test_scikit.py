import sys

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVR
from threadpoolctl import threadpool_info

from bvdesk.errors import InputError
from bvdesk.learners.base import fit_variants
from bvdesk.learners.scikit.catalogue import default_params, estimator_paths
from bvdesk.learners.scikit.estimators import ScikitLearn, SupportVectors
from bvdesk.learners.scikit.fit import Recipe
from bvdesk.learning_set import LearningSet, Shape

X = np.random.default_rng(0).normal(size=(60, 3))
NUMBERS = LearningSet(X, X[:, 0] ** 2 + X[:, 1])
CLASSES = LearningSet(X, np.array([0, 2, 3])[np.digitize(X[:, 0], [-0.5, 0.5])], 4)
NUMERIC = Shape(3, 0, 60)


def scikit(estimator, /, **params):
    return ScikitLearn.parse({"estimator": estimator, "params": params})


def test_swept_params_give_scikit_learns_own_predictions():
    learner = scikit("sklearn.svm.SVR", gamma=0.5)
    path, declared = learner.locate("params.C")
    assert (path, declared.log) == (("params", "C"), True)
    fit = fit_variants([learner.changed_at(path, cost) for cost in (0.1, 10)], NUMBERS, 0)
    expected = [SVR(C=cost, gamma=0.5).fit(X, NUMBERS.y).predict(X) for cost in (0.1, 10)]
    np.testing.assert_allclose(fit.predict(X)[:, :, 0], expected)
    assert learner.locate("params.n_neighbors") is None


def test_probabilities_land_in_their_classes_columns():
    found = scikit("sklearn.linear_model.LogisticRegression").fit(CLASSES, 0).predict(X)[0]
    np.testing.assert_allclose(found[:, [0, 2, 3]], LogisticRegression().fit(X, CLASSES.y).predict_proba(X))
    assert not found[:, 1].any()


class CountsThreads(BaseEstimator):
    def fit(self, x, y):
        self.threads_ = max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp")

    def predict(self, x):
        return np.full(len(x), self.threads_)


def test_openmp_has_one_thread_while_fitting():
    assert (Recipe(CountsThreads, ()).fit(NUMBERS, 0).predict(X) == 1).all()


def test_an_open_seed_follows_the_fit_and_a_given_one_is_kept():
    def differs(learner):
        return not np.array_equal(*(learner.fit(NUMBERS, seed).predict(X + 0.3) for seed in (1, 2)))

    free, fixed = (
        scikit("sklearn.tree.ExtraTreeRegressor"),
        scikit("sklearn.tree.ExtraTreeRegressor", random_state=4),
    )
    assert differs(free)
    assert not differs(fixed)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_running_out_of_iterations_is_measured():
    for limit, unconverged in ((1, 1), (500, 0)):
        fit = scikit("sklearn.linear_model.LogisticRegression", max_iter=limit).fit(CLASSES, 0)
        assert fit.measures(0) == {"unconverged": unconverged}


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        (scikit("sklearn.svm.SVRR"), 'nearest is "sklearn.svm.SVR"'),
        (scikit("sklearn.datasets.load_iris"), "no regressor or classifier"),
        (scikit("sklearn.preprocessing.StandardScaler"), "no regressor or classifier"),
        (scikit("sklearn.svm.SVR", gama=1), 'Did you mean "gamma"'),
        (scikit("sklearn.svm.SVR", C=-1), "'C' parameter"),
        (scikit("sklearn.svm.SVC"), "which is a classifier"),
        (scikit("sklearn.ensemble.VotingRegressor"), "estimators"),
        (scikit("no_such_package.Model"), "No module named"),
        (scikit("math.sqrt"), "class with fit and predict"),
    ],
)
def test_a_refusal_names_the_fault(learner, words):
    assert words in learner.refusal(NUMERIC)


def test_a_users_module_is_imported_only_once_it_is_needed(tmp_path, monkeypatch):
    source = "class Twice:\n  def fit(self, x, y): pass\n  def predict(self, x): return 2 * x[:, 0]\n"
    (tmp_path / "users_models.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    learner = scikit("users_models.Twice")
    assert (learner.foreign_import(), learner.describe()) == ("users_models.Twice", "Twice")
    assert learner.locate("params.anything")
    assert "users_models" not in sys.modules
    assert learner.refusal(NUMERIC) is None
    np.testing.assert_array_equal(learner.fit(NUMBERS, 0).predict(X).ravel(), 2 * X[:, 0])
    del sys.modules["users_models"]


def test_params_are_plain_values():
    assert scikit("a.B", depth="none", sizes=[3, 4]).params == {"depth": None, "sizes": (3, 4)}
    assert scikit("a.B", max_features=1) != scikit("a.B", max_features=1.0)
    with pytest.raises(InputError, match=r"params\.base: must be"):
        scikit("a.B", base=SVR())
    with pytest.raises(InputError, match="estimator: must be an import path"):
        scikit("SVR")


@pytest.mark.parametrize("classes", [0, 2])
def test_every_listed_estimator_is_accepted_with_its_listed_defaults(classes):
    paths = estimator_paths(bool(classes))
    assert f"sklearn.svm.{'SVC' if classes else 'SVR'}" in paths
    refusals = {path: scikit(path, **default_params(path)).refusal(Shape(3, classes, 60)) for path in paths}
    assert {path: reason for path, reason in refusals.items() if reason} == {}


def test_the_support_vector_machine_standardises_inputs_and_target():
    x, y = (X - X.mean(axis=0)) / X.std(axis=0), NUMBERS.y
    expected = SVR(C=3, gamma=1 / 3).fit(x, (y - y.mean()) / y.std()).predict(x) * y.std() + y.mean()
    stretched = X * [1, 100, 0.01] + 5
    found = SupportVectors(cost=3).fit(LearningSet(stretched, 1000 * y), 0).predict(stretched)
    np.testing.assert_allclose(found.ravel() / 1000, expected, atol=0.01)
