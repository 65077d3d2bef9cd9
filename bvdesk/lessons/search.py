"""Finds lessons by any word in them, or by the common word for one of the lectures' own."""

import re
import unicodedata

from bvdesk.lessons.lesson import Lesson

# Whoever asks for one of a group is also looking for the others.
_SAME = (
    ("learning set", "training set", "training data"),
    ("bayes model", "true function", "ground truth"),
    ("tests", "splits"),
    ("penalty", "regularization", "regularisation", "ridge", "shrinkage"),
    ("network", "neural net", "mlp", "perceptron"),
    ("k-nn", "nearest neighbour", "nearest neighbor"),
    ("k-fold", "cross-validation"),
    ("too stiff", "underfit"),
    ("input", "feature"),
    ("λ", "lambda"),
)


def matches(name: str, lesson: Lesson, query: str) -> bool:
    """Every word of the query must occur. Case, accents, hyphens and spaces make no difference."""
    parts = [name, lesson.title, lesson.topic, lesson.question, lesson.answer, lesson.source, *lesson.tries]
    text = _plain(" ".join([*parts, *(f"{step.title} {step.text}" for step in lesson.steps)]))
    text += "".join(_plain("".join(group)) for group in _SAME if any(_plain(word) in text for word in group))
    return all(_stem(_plain(word)) in text for word in query.split())


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.casefold()))


def _stem(word: str) -> str:
    """So that "overfitting" finds "over-fits"."""
    return re.sub(r"(?<=....)(?:(?<=(.))\1)?(?:ing|ed|s)$", "", word)
