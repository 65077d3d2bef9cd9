"""Ranks lessons by any word in them, or by the common word for one of the lectures' own."""

import re
import unicodedata
from functools import lru_cache
from math import inf

from bvdesk.lessons.lesson import Lesson

# Whoever asks for one of a group is also looking for the others.
_SAME = (
    ("learning set", "training set", "training data"),
    ("bayes model", "true function", "ground truth", "truth"),
    ("tests", "splits", "depth"),
    ("penalty", "regularisation", "ridge", "shrinkage", "l2"),
    ("lasso", "l1", "sparse", "feature selection"),
    ("network", "neural net", "neural network", "mlp", "perceptron", "deep learning"),
    ("k-nn", "nearest neighbour", "nearest neighbor"),
    ("k-fold", "cross-validation", "cv"),
    ("model selection", "choosing a model", "hyperparameter", "tuning", "grid search", "validation set"),
    ("too stiff", "underfit"),
    ("over-fit", "overfitting", "memorise", "generalisation"),
    ("input", "feature", "predictor"),
    ("λ", "lambda"),
    ("bagging", "bootstrap aggregating", "ensemble", "random forest"),
    ("boosting", "xgboost", "gradient boosting"),
    ("tree", "decision tree", "cart"),
    ("more data", "sample size", "learning curve"),
    ("noise", "irreducible error"),
    ("shuffling", "leakage", "data leak", "time series"),
    ("classes", "classification", "classifier", "accuracy"),
    ("log loss", "cross-entropy"),
)
_IDLE = frozenset(
    {"a", "an", "and", "are", "do", "does", "how", "in", "is", "it", "of", "the", "to", "what", "why"}
)
# What a word counts for in the title, in the question, the chapter and the steps' titles, and in the rest.
_WEIGHTS = (12.0, 4.0, 1.0)
BY_ANOTHER_WORD = 0.6


def relevance(name: str, lesson: Lesson, query: str) -> float:
    """0 unless every word occurs. Case, accents and hyphens make no difference."""
    titles = [step.title for step in lesson.steps]
    rest = [
        lesson.answer,
        lesson.remember,
        lesson.source,
        *lesson.tries,
        *(text for step in lesson.steps for text in (step.text, *step.tries)),
    ]
    fields = [
        _words(" ".join(parts))
        for parts in ([name, lesson.title], [lesson.question, lesson.topic, *titles], rest)
    ]
    wanted = " ".join(word for word in _words(query).split() if word not in _IDLE)
    if _words(query) == _words(lesson.title):
        return inf
    whole, each = _score(wanted, fields), [_score(word, fields) for word in wanted.split()]
    return 2 * whole + (sum(each) / len(each) if all(each) else 0) if each else 0.0


def _score(phrase: str, fields: list[str]) -> float:
    groups = [[_words(one).strip() for one in group] for group in _SAME]
    others = [one for group in groups if _stem(phrase) in map(_stem, group) for one in group]
    return max([_count(phrase, fields), *(BY_ANOTHER_WORD * _count(one, fields) for one in others)])


def _count(phrase: str, fields: list[str]) -> float:
    start = f" {_stem(phrase)}" + " " * (len(phrase) < 3)
    counts = (
        max(field.count(start), field.count(" " + start.replace(" ", "")) * (" " in phrase))
        for field in fields
    )
    return sum(weight * count**0.5 for weight, count in zip(_WEIGHTS, counts, strict=True))


@lru_cache(1024)
def _words(text: str) -> str:
    """With a space before and after each."""
    plain = re.sub(
        r"[\u0300-\u036f'’]|(?<=\bk)-|(?<=\bover)-|(?<=\bunder)-|(?<=\btrade)-",
        "",
        unicodedata.normalize("NFKD", text.casefold()),
    )
    return " ".join(["", *re.findall(r"[^\W_]+", plain.replace("ization", "isation")), ""])


def _stem(word: str) -> str:
    """So that "overfitting" finds "over-fits"."""
    return re.sub(r"(?<=...)(?:(?<=(.))\1)?(?:ing|ed|s)$", "", word)
