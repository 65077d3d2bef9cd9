"""Searching the lessons."""

import pytest

from bvdesk.lessons.search import relevance
from tests.lessons.runs import LESSONS


def found(query):
    scores = {name: relevance(name, lesson, query) for name, lesson in LESSONS.items()}
    return sorted(filter(scores.get, scores), key=lambda name: -scores[name])


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("what does bagging do", "bagging"),
        ("cross validation", "model-selection"),
        ("hyperparameter tuning", "model-selection"),
        ("regularisation", "regularization"),
        ("L1", "lasso"),
        ("xgboost", "boosting"),
        ("neural network", "complexity-mlp"),
        ("nearest neighbor", "complexity-knn"),
        ("data leak", "leakage"),
        ("true function", "draw-your-own"),
        ("overfitting", "curve-fitting"),
        ("random forest", "diversity"),
    ],
)
def test_a_common_word_finds_its_lesson_among_the_first_three(query, wanted):
    assert wanted in found(query)[:3]


def test_every_title_finds_its_own_lesson_first():
    assert [name for name, lesson in LESSONS.items() if found(lesson.title)[0] != name] == []


def test_spelling_makes_no_difference_and_a_strange_word_finds_nothing():
    assert found("overfitting") == found("Over-Fitting") and not found("zebra")
