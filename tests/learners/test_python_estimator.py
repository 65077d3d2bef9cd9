import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression

import bvdesk

X = np.random.default_rng(0).normal(size=(20, 2))


class Answers(BaseEstimator):
    def __init__(self, answer):
        self.answer = answer

    def fit(self, x, y):
        return self

    def predict(self, x):
        return self.answer(len(x))


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda cases: ["c"] * cases, '"c", which is not one of the classes'),
        (lambda cases: ["a"], r"shape \(1,\)"),
        (lambda cases: [["a", "b"]] * cases, "shape"),
        (lambda cases: [1.7] * cases, 'loss = "squared"'),
    ],
)
def test_a_wrong_answer_is_an_error(answer, words):
    with pytest.raises(bvdesk.InputError, match=words):
        bvdesk.decompose(Answers(answer), X, ["a", "b"] * 10, 4, workers=1)


def test_the_result_records_how_the_estimator_printed_itself():
    found = bvdesk.decompose(LinearRegression(positive=True), X, X[:, 0], 4, workers=1).to_dict()
    assert found["experiment"]["learners"] == [
        {"kind": "python", "estimator": "LinearRegression(positive=True)"}
    ]
    assert found["rows"][0]["learner"] == "LinearRegression"
