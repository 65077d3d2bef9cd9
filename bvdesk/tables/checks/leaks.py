"""The check for an input that gives the target away."""

from collections.abc import Iterator, Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.table import Column
from bvdesk.tables.wording import listed

MOST_SUSPECTS = 100
SCREENED_ROWS = 150
LEAST_ROWS = 20
RANK_CORRELATION = 0.9995
SHARE_OF_CHANCE = 0.005  # of the loss of a random neighbour


def leak_findings(evidence: Evidence) -> Iterator[Finding]:
    """With one input there is nothing to compare it with, and no cure."""
    if len(evidence.inputs) < 2:
        return
    sample = evidence.sample
    y, leaks = evidence.values(evidence.target, sample), {}
    ranks = _ranks(y)
    for column in _suspects(evidence):
        checkpoint()
        if column.name != evidence.design.names.get("time"):
            values = evidence.values(column, sample)
            known = ~np.isnan(values)
            if known.sum() >= max(LEAST_ROWS, len(known) / 2):
                leaks[column.name] = _effect(
                    column, values[known], y[known], ranks[known], evidence.has_classes
                )
            if not leaks.get(column.name) and evidence.has_classes and _tells_class(1.0 * known, y, 0):
                leaks[column.name] = "whether it is missing tells the class"
    names = [name for name, effect in leaks.items() if effect]
    if names and len(names) < len(evidence.inputs):
        cure = "drop it from X" if evidence.is_python else "add it to ignore"
        also = f" So does {listed([quoted(name) for name in names[1:]], 4)}." * (len(names) > 1)
        yield Finding(
            "leak",
            f"{quoted(names[0])} gives the target away: {leaks[names[0]]}.{also} If it will not be known "
            f"when a prediction is needed, {cure}.",
            tuple(names),
            {"ignore": (names[0],)},
            f"Ignore {quoted(names[0], 30)}",
        )


def _suspects(evidence: Evidence) -> Sequence[Column]:
    """Of many inputs, those in whose order the target changes least from row to row."""
    if len(evidence.inputs) <= MOST_SUSPECTS:
        return evidence.inputs
    sample = evidence.sample[:SCREENED_ROWS]
    order = np.argsort([evidence.values(column, sample) for column in evidence.inputs], axis=1)
    steps = np.abs(np.diff(_ranks(evidence.values(evidence.target, sample))[order], axis=1))
    roughness = (steps > 0 if evidence.has_classes else steps).sum(axis=1)
    return [evidence.inputs[position] for position in np.argsort(roughness, kind="stable")[:MOST_SUSPECTS]]


def _effect(column: Column, values: Array, y: Array, ranks: Array, has_classes: bool) -> str:
    """Empty unless the column alone predicts the target all but perfectly."""
    if values.min() == values.max() or y.min() == y.max():
        return ""
    if column.type != "text" and not has_classes:
        correlation = np.corrcoef(_ranks(values), ranks)[0, 1]
        if abs(correlation) >= RANK_CORRELATION:
            return f"their rank correlation is {correlation:.4f}"
    if has_classes:
        borders = (len(np.unique(y)) - 1) * (column.type != "text")
        return "it alone tells the class of nearly every row" * _tells_class(values, y, borders)
    steps = _steps(values, y, only_equal=True)
    share = np.mean(steps**2) / (2 * y.var()) if len(steps) >= len(y) / 2 else 1
    return f"it alone explains {1 - share:.2%} of its variance" if share <= SHARE_OF_CHANCE / 5 else ""


def _tells_class(values: Array, y: Array, borders: int) -> bool:
    """`borders` is how often the class must change along an ordered column, and 0 for labels."""
    steps, counts = _steps(values, y, only_equal=not borders), np.unique(y, return_counts=True)[1]
    if len(steps) < len(y) / 2 or len(y) - counts.max(initial=0) < LEAST_ROWS / 2:
        return False
    return bool(np.count_nonzero(steps) - borders <= SHARE_OF_CHANCE * (len(y) - counts @ counts / len(y)))


def _steps(values: Array, y: Array, only_equal: bool) -> Array:
    """The target's change from row to row in the column's order: everywhere, or between equal values."""
    order = np.argsort(values, kind="stable")
    steps = np.diff(y[order])
    return np.asarray(steps[np.diff(values[order]) == 0] if only_equal else steps)


def _ranks(values: Array) -> Array:
    """Equal values share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which])
