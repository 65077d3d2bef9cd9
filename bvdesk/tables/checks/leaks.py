"""The check for an input that gives the target away."""

from collections.abc import Iterator, Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import quoted
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.findings import Finding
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
    names = [name for name, effect in leaks.items() if effect]
    if names and len(names) < len(evidence.inputs):
        cure = "drop it from X" if evidence.is_python else "add it to ignore"
        also = f" So does {listed([quoted(name) for name in names[1:]], 4)}." * (len(names) > 1)
        yield Finding.of(
            f"{quoted(names[0])} gives the target away: {leaks[names[0]]}.{also} If it will not be known "
            f"when a prediction is needed, {cure}.",
            f"Ignore {quoted(names[0], 30)}",
            ignore=(names[0],),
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
    # In the column's order, each row is predicted by the one before. Among labels, only by an equal one.
    order = np.argsort(values, kind="stable")
    is_pair = np.diff(values[order]) == 0
    if has_classes and column.type != "text":
        is_pair[:] = True
    if is_pair.mean() < 0.5:
        return ""
    steps = np.diff(y[order])[is_pair]
    if not has_classes:
        share = np.mean(steps**2) / (2 * y.var())
        return f"it alone explains {1 - share:.2%} of its variance" if share <= SHARE_OF_CHANCE / 5 else ""
    counts = np.unique(y, return_counts=True)[1]
    borders = (len(counts) - 1) * (column.type != "text")  # where one class must end and the next begin
    misses = max(0, int(np.count_nonzero(steps)) - borders)
    if len(y) - counts.max() < LEAST_ROWS / 2 or misses > SHARE_OF_CHANCE * (
        len(y) - counts @ counts / len(y)
    ):
        return ""
    return f"it alone tells the class of {1 - misses / len(steps):.1%} of the rows"


def _ranks(values: Array) -> Array:
    """Equal values share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which])
