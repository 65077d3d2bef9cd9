import cloudpickle
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

from bvdesk.errors import InputError
from bvdesk.learners.live import LiveEstimator
from bvdesk.learning_set import LearningSet

X = np.random.default_rng(0).normal(size=(20, 2))
Y = 3 * X[:, 0] - X[:, 1]
POSITIONS = np.arange(20.0)[:, None]
FIRST_HALF = LearningSet(POSITIONS[:10], Y[:10])


class Answers(BaseEstimator):
    def __init__(self, answer):
        self.answer = answer

    def fit(self, x, y):
        return self

    def predict(self, x):
        return self.answer


@pytest.mark.parametrize(
    "x",
    [
        X,
        X.tolist(),
        sparse.coo_matrix(X),
        sparse.csc_array(X),
        pd.DataFrame(X, np.arange(20)[::-1], ["a", "b"]),
    ],
    ids=lambda x: type(x).__name__,
)
def test_rows_are_taken_by_position(x):
    live = LiveEstimator.around(LinearRegression(), x, None, isolated=False)
    np.testing.assert_allclose(live.fit(FIRST_HALF, 0).predict(POSITIONS[10:]).ravel(), Y[10:], atol=1e-5)


def test_the_estimator_sees_texts_and_the_original_labels():
    texts, labels = ["good day", "bad day", "so good", "so bad"] * 5, np.array(["spam", "unused", "ham"])
    y = np.tile([2, 0], 10)
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression(class_weight={"spam": 3, "ham": 1}))
    fit = LiveEstimator.around(pipeline, texts, labels, False).fit(LearningSet(POSITIONS, y, 3), 0)
    assert not hasattr(pipeline[-1], "coef_")
    np.testing.assert_allclose(
        fit.predict(POSITIONS)[0][:, [2, 0]], pipeline.fit(texts, labels[y]).predict_proba(texts)
    )


def test_nested_seeds_follow_the_fit_also_in_another_process():
    live = LiveEstimator.around(make_pipeline(StandardScaler(), ExtraTreeRegressor()), X, None, isolated=True)
    copy = cloudpickle.loads(cloudpickle.dumps(live))
    first = live.fit(FIRST_HALF, 1).predict(POSITIONS)
    assert copy.is_isolated() and copy.is_randomised()
    np.testing.assert_array_equal(copy.fit(FIRST_HALF, 1).predict(POSITIONS), first)
    assert not np.array_equal(live.fit(FIRST_HALF, 2).predict(POSITIONS), first)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (["a", "c"], '"c", which is not one of the classes'),
        (["a"], r"shape \(1,\)"),
        ([["a", "b"]] * 2, "shape"),
    ],
)
def test_a_wrong_answer_is_an_error(answer, words):
    live = LiveEstimator.around(Answers(answer), X, np.array(["a", "b"]), False)
    with pytest.raises(InputError, match=words):
        live.fit(LearningSet(POSITIONS, np.arange(20) % 2, 2), 0).predict(POSITIONS[:2])


def test_a_saved_one_can_be_viewed_but_not_fitted():
    saved = LiveEstimator.around(LinearRegression(positive=True), X, None, False).to_data()
    assert saved == {"kind": "python", "estimator": "LinearRegression(positive=True)"}
    assert LiveEstimator.parse(saved).describe() == "LinearRegression"
    with pytest.raises(InputError, match="viewed but not continued"):
        LiveEstimator.parse(saved).fit(FIRST_HALF, 0)
