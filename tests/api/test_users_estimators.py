"""The user's estimator is the one that is measured: a plain loop of clone, fit and predict is the oracle."""

import copy
from functools import partial
from typing import ClassVar

import numpy as np
import pandas
import pytest
import sklearn
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, SGDRegressor
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import LabelEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import ExtraTreeRegressor

import bvdesk
from tests.learners import zoo

ROWS, SETS = 80, 6
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 3))
NUMBERS = X @ [1.0, 2.0, 0.0] + RNG.normal(size=ROWS)
NOISE = RNG.normal(size=ROWS)
WEIGHTS = RNG.uniform(0.1, 5, ROWS)
BITS = (NUMBERS > 0.8).astype(int)
# The first row has the label that sorts last, so that the order of appearance is not the sorted one.
WORDS = np.where(BITS[0] == BITS, "yes", "no")
ONE_TWO = BITS + 1
RARE_MIDDLE = np.where(np.arange(ROWS) == 5, 1, 2 * BITS)
NEARLY_ONE_CLASS = np.where(np.arange(ROWS) == 5, 2, 0)


class Spy(RegressorMixin, BaseEstimator):
    splits: ClassVar[list] = []

    def fit(self, x, y):
        self.rows_ = x[:, 0]
        return self

    def predict(self, x):
        if self.rows_ is not None:  # the test cases come first
            Spy.splits.append((self.rows_, x[:, 0]))
        self.rows_ = None
        return np.zeros(len(x))


@pytest.fixture(scope="module")
def splits():
    """The learning and test rows of each fit. They depend on the seed and the sizes alone."""
    Spy.splits.clear()
    bvdesk.decompose(Spy(), np.arange(ROWS)[:, None], NUMBERS, SETS, workers=1, protocol="disjoint")
    assert len(Spy.splits) == SETS
    return list(Spy.splits)


def plain_loop(splits, estimator, y, loss, x=X, pairwise=False, **by_row):
    """The error, and under the squared losses the variance."""
    labels, answers, losses = np.unique(y), [], []
    for learning, test in splits:
        model, columns = copy.deepcopy(estimator), learning if pairwise else slice(None)
        model.fit(
            x[learning][:, columns], y[learning], **{name: one[learning] for name, one in by_row.items()}
        )
        cases = x[test][:, columns]
        if loss == "zero_one":
            losses.append(model.predict(cases) != y[test])
            continue
        answer, truth = model.predict(cases)[:, None], y[test, None]
        if loss != "squared":
            answer, truth = np.zeros((len(test), len(labels))), y[test, None] == labels
            answer[:, np.searchsorted(labels, model.classes_)] = model.predict_proba(cases)
        smoothed = 0.999 * answer + 0.001 / len(labels)
        losses.append(-np.log(smoothed[truth]) if loss == "log" else ((answer - truth) ** 2).sum(axis=1))
        answers.append(answer)
    expected = {"error": np.mean(losses)}
    if loss in ("squared", "brier"):
        expected["variance"] = ((np.array(answers[::2]) - answers[1::2]) ** 2).sum(axis=2).mean() / 2
    return {
        name: value / (2 if loss == "brier" and len(labels) == 2 else 1) for name, value in expected.items()
    }


def measured(result, names):
    (row,) = result.to_dict()["rows"]
    assert row["failed"] == 0, result.to_dict()["warnings"]
    return {name: row["terms"][name]["value"] for name in names}


def decomposed(estimator, y=NUMBERS, x=X, **options):
    return bvdesk.decompose(estimator, x, y, SETS, **{"workers": 1, "protocol": "disjoint"} | options)


class Renumbered(GaussianNB):
    """What a user of XGBoost would write."""

    def fit(self, x, y):
        encoder = LabelEncoder().fit(y)
        super().fit(x, encoder.transform(y))
        self.classes_ = encoder.classes_
        return self


CLASSIFIERS = {
    "fixed threshold": (FixedThresholdClassifier(LogisticRegression(), threshold=0.85), WORDS, None),
    "weighted words": (LogisticRegression(class_weight={"yes": 5}), WORDS, None),
    "weighted numbers": (LogisticRegression(class_weight={1: 5}), ONE_TWO, None),
    "ties": (KNeighborsClassifier(2), WORDS, None),
    "constant": (DummyClassifier(strategy="constant", constant="no"), WORDS, None),
    "absent class": (GaussianNB(), RARE_MIDDLE, None),
    "no gaps": (zoo.NoGaps(), RARE_MIDDLE, Renumbered()),
    "no words": (zoo.NoGaps(), WORDS, Renumbered()),
    "one sigmoid": (zoo.OneSigmoid(), BITS, LogisticRegression()),
    "one sigmoid, words": (zoo.OneSigmoid(), WORDS, LogisticRegression()),
    "softmax": (zoo.Softmax(), RARE_MIDDLE, LogisticRegression()),
}


@pytest.mark.parametrize("loss", ["zero_one", "brier", "log"])
@pytest.mark.parametrize(("estimator", "y", "same_as"), CLASSIFIERS.values(), ids=CLASSIFIERS)
def test_a_classifier_gets_the_terms_of_a_plain_loop(splits, estimator, y, same_as, loss):
    expected = plain_loop(splits, same_as or estimator, y, loss)
    assert measured(decomposed(estimator, y, loss=loss), expected) == pytest.approx(expected)


OTHERS = {
    "grid": (GridSearchCV(Ridge(), {"alpha": [0.1, 30]}, cv=3), NUMBERS, "squared", None),
    "target": (TransformedTargetRegressor(SVR(), transformer=StandardScaler()), NUMBERS, "squared", None),
    "refuses clone": (zoo.CopiesItsArgument([2]), NUMBERS, "squared", None),
    "in place": (zoo.InPlace(), NUMBERS, "squared", LinearRegression()),
    "function": (lambda: Ridge(3), NUMBERS, "squared", Ridge(3)),
    "undeclared, few values": (zoo.Keeps, RARE_MIDDLE, "squared", KNeighborsRegressor(1)),
    "one column": (zoo.OneColumn(), WORDS, "brier", LogisticRegression()),
    "probabilities unasked": (zoo.BrokenProbabilities(), BITS, "zero_one", None),
    "one class": (zoo.AlwaysLast(), NEARLY_ONE_CLASS, "zero_one", None),
}


@pytest.mark.parametrize(("estimator", "y", "loss", "same_as"), OTHERS.values(), ids=OTHERS)
def test_an_awkward_estimator_gets_the_terms_of_a_plain_loop(splits, estimator, y, loss, same_as):
    expected = plain_loop(splits, same_as or estimator, y, loss)
    result = decomposed(partial(estimator) if isinstance(estimator, type) else estimator, y, loss=loss)
    assert measured(result, expected) == pytest.approx(expected)
    assert not [warning for warning in result.to_dict()["warnings"] if "learnt" in warning]


@pytest.mark.parametrize(
    ("estimator", "x", "y", "loss"),
    [
        (SVC(kernel="precomputed"), X @ X.T, WORDS, "zero_one"),
        (GridSearchCV(SVR(kernel="precomputed"), {"C": [0.1, 1]}, cv=2), X @ X.T, NUMBERS, "squared"),
        (KNeighborsRegressor(metric="precomputed"), cdist(X, X), NUMBERS, "squared"),
    ],
)
def test_a_precomputed_kernel_is_cut_both_ways(splits, estimator, x, y, loss):
    expected = plain_loop(splits, estimator, y, loss, x, pairwise=True)
    assert measured(decomposed(estimator, y, pandas.DataFrame(x)), expected) == pytest.approx(expected)


def test_arguments_of_fit_are_cut_with_the_rows(splits):
    pipeline = make_pipeline(StandardScaler(), Ridge())
    expected = plain_loop(splits, pipeline, NUMBERS, "squared", ridge__sample_weight=WEIGHTS)
    for weights in (WEIGHTS, WEIGHTS.tolist(), pandas.Series(WEIGHTS)):
        result = decomposed(pipeline, fit_params={"ridge__sample_weight": weights})
        assert measured(result, expected) == pytest.approx(expected)


def test_other_arguments_of_fit_arrive_whole():
    frozen = SGDRegressor(eta0=1e-30, max_iter=1, tol=None, penalty=None)
    result = decomposed(frozen, X @ [1.0, 2.0, 3.0], fit_params={"coef_init": np.array([1.0, 2.0, 3.0])})
    assert measured(result, ["error"])["error"] == pytest.approx(0)


def table_run(folder, y, estimator, loss=None, **params):
    pandas.DataFrame(X, columns=["a", "b", "c"]).assign(y=y).to_csv(folder / "table.csv", index=False)
    learner = {"kind": "sklearn", "estimator": estimator, "params": params}
    problem = {"kind": "table", "path": str(folder / "table.csv"), "protocol": "disjoint"}
    experiment = {"problem": problem, "learners": [learner], "learning_sets": SETS, "loss": loss}
    return bvdesk.run(experiment, 1, allow_import=True)


LOGISTIC = "sklearn.linear_model.LogisticRegression"


@pytest.mark.parametrize("loss", ["zero_one", "brier"])
@pytest.mark.parametrize(
    ("path", "params", "y", "same_as"),
    [
        (LOGISTIC, {"class_weight": {"Yes": 5}}, WORDS, LogisticRegression(class_weight={"yes": 5})),
        (LOGISTIC, {"class_weight": {"1": 5}}, ONE_TWO, LogisticRegression(class_weight={1: 5})),
        (LOGISTIC, {"class_weight": {"-1": 5}}, 2 * BITS - 1, LogisticRegression(class_weight={-1: 5})),
        ("sklearn.naive_bayes.GaussianNB", {"priors": [0.9, 0.1]}, WORDS, GaussianNB(priors=[0.9, 0.1])),
        ("tests.learners.zoo.Cautious", {}, WORDS, zoo.Cautious()),
        ("tests.learners.zoo.NoGaps", {}, RARE_MIDDLE, Renumbered()),
        ("tests.learners.zoo.NoGaps", {}, WORDS, Renumbered()),
    ],
)
@pytest.mark.slow
def test_the_sklearn_kind_sees_the_tables_labels(splits, tmp_path, path, params, y, same_as, loss):
    expected = plain_loop(splits, make_pipeline(StandardScaler(), same_as), y, loss)
    assert measured(table_run(tmp_path, y, path, loss, **params), expected) == pytest.approx(expected)


def test_a_weight_for_a_class_that_the_table_lacks_is_refused(tmp_path):
    with pytest.raises(bvdesk.InputError, match=r'no class "1" for class_weight.*yes'):
        table_run(tmp_path, WORDS, LOGISTIC, class_weight={"1": 5})


def test_a_samples_classes_answer_to_their_numbers_and_their_names():
    def error(key):
        learner = {"kind": "sklearn", "estimator": LOGISTIC, "params": {"class_weight": {key: 50}}}
        experiment = {
            "problem": {"kind": "sample", "name": "iris"},
            "learners": [learner],
            "learning_sets": 2,
        }
        return measured(bvdesk.run(experiment, 1), ["error"])

    assert error("1") == error("versicolor") != error("virginica")


def test_classes_are_not_numbered_anew_under_a_parameter_that_names_one():
    result = decomposed(DummyClassifier(strategy="constant", constant=1), RARE_MIDDLE).to_dict()
    assert result["rows"][0]["failed"] > 0
    assert "constant target value must be present" in " ".join(result["warnings"])


TRAINED = KNeighborsRegressor(1).fit(X, NOISE)
SHARED = Ridge()


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (FrozenEstimator(TRAINED), {}, "FrozenEstimator.*function of no arguments"),
        (make_pipeline(StandardScaler(), FrozenEstimator(TRAINED)), {}, "FrozenEstimator"),
        (lambda: FrozenEstimator(TRAINED), {}, "FrozenEstimator"),
        (lambda: SHARED, {}, "the same Ridge each time"),
        (lambda: 3, {}, "must be an object with fit and predict"),
        (lambda depth: Ridge(), {}, "missing 1 required"),
        (KMeans(2), {}, "finds clusters"),
        (zoo.OLS, {}, r"(?s)statsmodels' OLS.*class Adapter:.*sm\.OLS\(y"),
        (zoo.OLS(NOISE, X), {}, "class Adapter"),
        (SVR(kernel="precomputed"), {}, "X: must have a row and a column"),
        (Ridge(), {"fit_params": {"sample_weight": WEIGHTS[:32]}}, "has 32 values, but X has 80"),
        (Ridge(), {"fit_params": [1]}, "fit_params: must be a dict"),
        (Ridge(), {"fit_params": {"epochs": 3}}, "every fit of Ridge failed.*epochs"),
        (LinearSVC(), {"y": BITS, "loss": "log"}, "gives no probabilities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_measured_is_refused_with_the_cure(estimator, options, message):
    with pytest.raises(bvdesk.InputError, match=message):
        decomposed(estimator, **{"y": NOISE} | options)


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (zoo.Keeps().fit(X, NOISE), "Keeps"),
        (lambda: zoo.Keeps().fit(X, NOISE), "Keeps"),
        (make_pipeline(FrozenEstimator(PCA(2).fit(X)), Ridge()), "FrozenEstimator"),
        (TransformedTargetRegressor(FrozenEstimator(TRAINED)), "FrozenEstimator"),
    ],
)
def test_an_estimator_that_has_already_learnt_is_named_wherever_its_numbers_go(estimator, name, tmp_path):
    decomposed(estimator, NOISE).save(tmp_path / "work.bvdesk")
    result = bvdesk.load(tmp_path / "work.bvdesk")
    *others, warning = result.to_dict()["warnings"]
    assert all("no better than always" in other for other in others)
    assert name in warning and "function of no arguments" in warning
    assert warning in repr(result) and warning in result._repr_html_()
    assert result.to_frame().attrs["warnings"] == [*others, warning]
    result.save(tmp_path / "table.csv")
    assert pandas.read_csv(tmp_path / "table.csv")["warnings"][0].endswith(warning)


def test_a_class_that_loads_its_weights_is_named_too(tmp_path):
    result = table_run(tmp_path, NOISE, "tests.learners.zoo.Pretrained", path=str(tmp_path / "table.csv"))
    assert "Pretrained already predicts" in " ".join(result.to_dict()["warnings"])


def test_a_fitted_estimator_of_scikit_learn_starts_afresh_with_no_warning():
    result = decomposed(TRAINED, NOISE)
    assert result.to_dict()["warnings"] == decomposed(KNeighborsRegressor(1), NOISE).to_dict()["warnings"]
    assert measured(result, ["error"]) == measured(decomposed(KNeighborsRegressor(1), NOISE), ["error"])


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 2, 3, 4]}, cv=KFold(2, shuffle=True)),
        GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 2, 3, 4]}, cv=ShuffleSplit(1)),
        GridSearchCV(Pipeline([("model", Ridge())]), [{"model": [ExtraTreeRegressor()]}], cv=2),
        zoo.GlobalDice(),
        lambda: ExtraTreeRegressor(),
    ],
    ids=["k-fold", "shuffle", "grid", "global", "function"],
)
def test_equal_seeds_give_equal_digits_and_leave_the_global_generator_alone(estimator):
    before = np.random.get_state()[1].copy()
    first, again = (measured(decomposed(estimator, workers=count), ["error"]) for count in (1, 2))
    assert first == again
    np.testing.assert_array_equal(np.random.get_state()[1], before)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.slow
def test_scikit_learns_settings_reach_the_fits(workers, monkeypatch):
    monkeypatch.setattr("bvdesk.api.decomposing.WORTH_PROCESSES_SECONDS", 0)
    by_name = make_pipeline(StandardScaler(), make_column_transformer(("passthrough", ["a", "b"])), Ridge())
    frame = pandas.DataFrame(X, columns=["a", "b", "c"])
    with sklearn.config_context(transform_output="pandas"):
        found = measured(decomposed(by_name, x=frame, workers=workers), ["error"])
    by_position = decomposed(make_pipeline(StandardScaler(), Ridge()), x=X[:, :2])
    assert found == pytest.approx(measured(by_position, ["error"]))


def test_scikit_learns_settings_reach_the_sklearn_kind(tmp_path):
    with sklearn.config_context(assume_finite=True):
        assert measured(table_run(tmp_path, NUMBERS, "tests.learners.zoo.ReadsSettings"), ["error"])


@pytest.mark.parametrize("batches_only", [False, True])
def test_an_error_in_our_own_code_is_not_taken_for_a_failed_fit(monkeypatch, batches_only):
    from bvdesk.learners.catalogue import LEARNERS

    tree = LEARNERS["tree"]
    fit_each = tree.fit_each

    def faulty(variants, sets, seeds):
        if len(sets) > batches_only:
            raise IndexError("a bug")
        return fit_each(variants, sets, seeds)

    monkeypatch.setattr(tree, "fit_each", staticmethod(faulty))
    with pytest.raises(IndexError, match="a bug"):
        bvdesk.run({"problem": {"kind": "sample", "name": "iris"}, "learners": [{"kind": "tree"}]}, 1)
