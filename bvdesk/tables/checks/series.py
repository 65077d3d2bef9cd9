"""Finds the columns along which, or whether in their own order, the rows may be a series."""

from collections.abc import Iterator
from math import inf

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learning_set import Array
from bvdesk.tables.blocks import LEAST_BLOCKS, runs_of
from bvdesk.tables.checks.candidates import Candidate, tells_time
from bvdesk.tables.checks.evidence import Evidence, is_whole, ranks
from bvdesk.tables.checks.rehearsal import ROWS, stretches
from bvdesk.tables.roles import words_of
from bvdesk.tables.table import Column

MOST_SCREENED, MOST_CLOCKS, RUNS = 200, 2, 5
SCANNED_ROWS = 200_000
LEADING, LEADING_ALONE = 1.5, 3.0  # with inputs that wander, and without
WANDERING, LINGERING = 0.9, 0.75  # autocorrelations
LAG = 10


def series_candidates(evidence: Evidence) -> Iterator[Candidate]:
    scanned = runs_of(len(evidence), SCANNED_ROWS, RUNS)
    is_in_order = False
    for column in _clocks(evidence, scanned):
        times = evidence.values(column, scanned)
        order, is_sorted = np.argsort(times, kind="stable"), _is_sorted(times)
        order = order[~np.isnan(times[order])]
        at = scanned[order[runs_of(len(order), ROWS, RUNS)]]
        is_date = column.type == "date" or {"date", "timestamp"} & set(words_of(column.name).split())
        alone = LEADING_ALONE if is_sorted or is_date else inf
        leads_from = LEADING if _memory(evidence, at) >= WANDERING else alone
        folds = stretches(evidence, at, evidence.values(column, at))
        yield Candidate("time", {"time": column.name}, column, at, folds, leads_from)
        is_in_order |= is_sorted
    at = runs_of(len(evidence), ROWS, RUNS)
    if not is_in_order and (memory := _memory(evidence, at)) >= LINGERING:
        leads_from = LEADING if memory >= WANDERING else inf
        yield Candidate("time", {"split": "row_order"}, None, at, stretches(evidence, at, at), leads_from)


def _clocks(evidence: Evidence, scanned: Array) -> list[Column]:
    """Dates first. An input that counts up by ones is a clock under any name."""
    found: list[tuple[bool, int, int, Column]] = []
    for column in (*evidence.others, *evidence.inputs)[:MOST_SCREENED]:
        checkpoint()
        if tells_time(evidence, column) or (column in evidence.inputs and _counts_up(evidence, column)):
            times = evidence.values(column, scanned)
            # The time of day or of the year comes round again, and is no order of the rows.
            recurs = np.nanmax(times, initial=0) <= 366 and not _is_sorted(times)
            distinct = len(np.unique(times[:: 1 + len(times) // 5000]))
            if distinct >= LEAST_BLOCKS and np.isnan(times).mean() < 0.1 and not recurs:
                found.append((column.type != "date", -distinct, len(found), column))
    return [column for *_, column in sorted(found)[:MOST_CLOCKS]]


def _counts_up(evidence: Evidence, column: Column) -> bool:
    steps = np.diff(values := evidence.values(column, slice(ROWS)))
    is_counter = column.type == "number" and np.isin(steps, (0, 1)).all() and steps.mean() > 0.8
    return bool(is_counter and is_whole(values))


def _is_sorted(values: Array) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _memory(evidence: Evidence, at: Array) -> float:
    """The greatest autocorrelation, along these rows, of a column that wanders as a series does.

    Sorting, subjects that follow each other and the loops of a grid all give autocorrelation too.
    """
    best, x = 0.0, evidence.matrix([one for one in evidence.strongest if one.type == "number"], at)
    # Along a sorted input, any smooth target seems to wander.
    is_unsorted = not (evidence.has_classes or any(map(_is_sorted, x)))
    for values in [*x, *[evidence.values(evidence.target, at)] * is_unsorted]:
        values = values[~np.isnan(values)]
        if len(values) < 3 * LAG or _is_sorted(values):
            continue
        even = ranks(values)
        near, far = np.sort(np.diff(even) ** 2), np.mean((even[LAG:] - even[:-LAG]) ** 2)
        jumps = near[-len(near) // 5 :].sum() > 0.97 * near.sum()
        is_regular = np.mean(np.isclose(np.diff(values, 2), 0, atol=1e-6 * np.ptp(values))) > 0.5
        if far > 1.8 * near.mean() and not jumps and not is_regular:
            best = max(best, 1 - near.mean() / (2 * even.var()))
    return best
