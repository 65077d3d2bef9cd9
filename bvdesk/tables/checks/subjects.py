"""Finds the columns, and the starts of identifiers, by which rows may share a subject."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learning_set import Array
from bvdesk.tables.blocks import (
    LABELLED_ROWS,
    LARGEST_BLOCK,
    LEAST_BLOCKS,
    are_blocks,
    prefix_column,
    prefixes,
    runs_of,
)
from bvdesk.tables.checks.candidates import Candidate, names_subject, tells_time
from bvdesk.tables.checks.evidence import Evidence, is_whole, ranks, sample_of
from bvdesk.tables.checks.rehearsal import ROWS, shuffled_folds
from bvdesk.tables.table import Column

MOST_SCREENED, MOST_REHEARSED = 120, 4
SCANNED_ROWS, SCANNED_RUNS = 120_000, 4  # where the other rows of sampled groups are looked for
LEAST_LIKENESS, HINT = 0.3, 0.2
LEADING = 1.5
FILLED = 0.7  # of a panel's units × times


def subject_candidates(evidence: Evidence) -> Iterator[Candidate]:
    scanned = runs_of(len(evidence), SCANNED_ROWS, SCANNED_RUNS)
    for column in _suspects(evidence, scanned):
        at, blocks = _whole_blocks(scanned, evidence.values(column, scanned))
        is_panel = _is_panel(evidence, column, scanned[:LABELLED_ROWS])
        leads = is_panel or names_subject(column) or column in evidence.others
        settings: dict[str, object] = {"group": column.name}
        # A measurement says something of a new value too.
        if column in evidence.inputs and _is_measured(evidence, column):
            settings["keep"] = [column.name]
        yield Candidate(
            "group", settings, column, at, shuffled_folds(blocks), LEADING if leads else inf, is_panel
        )
    if identifier := prefix_column(evidence.table, evidence.rows, evidence.target):
        scanned = runs_of(len(evidence), LABELLED_ROWS, SCANNED_RUNS)
        if (starts := prefixes(identifier, evidence.rows[scanned])) is not None:
            at, blocks = _whole_blocks(scanned, starts)
            yield Candidate("group", {"split": "prefix"}, identifier, at, shuffled_folds(blocks), LEADING)


def _is_measured(evidence: Evidence, column: Column) -> bool:
    return column.type != "text" and not is_whole(evidence.values(column, evidence.sample))


def _whole_blocks(positions: Array, values: Array) -> tuple[Array, Array]:
    """A sample in which rows still have others of their block, with those blocks."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) > ROWS:
        distinct = np.unique(values[known])
        wanted = max(ROWS // 20, len(distinct) * ROWS // len(known))
        known = sample_of(known[np.isin(values[known], sample_of(distinct, wanted))], ROWS)
    return positions[known], values[known]


def _suspects(evidence: Evidence, scanned: Array) -> list[Column]:
    """The columns of repeated values whose rows are most alike. Names and types only break ties."""
    likely = [one for one in (*evidence.others, *evidence.inputs) if one.type == "text" or names_subject(one)]
    columns = list(dict.fromkeys([*evidence.others, *likely, *evidence.strongest]))[:MOST_SCREENED]
    # Runs of rows show the repeats of a sorted table, which a sample of a large one would miss.
    at = np.union1d(evidence.sample[:ROWS], runs_of(len(evidence), ROWS, 10))
    x = np.array([ranks(values) for values in evidence.matrix(evidence.strongest, at)])
    signs, scores = _signs(evidence, at, x), {}
    for column in columns:
        checkpoint()
        values, is_hinted = evidence.values(column, at), column.type == "text" or names_subject(column)
        sizes = np.unique(values, return_counts=True)[1]
        if (
            len(sizes) < LEAST_BLOCKS
            or sizes.max() > LARGEST_BLOCK * len(at)
            or np.isnan(values).mean() > 0.1
        ):
            continue
        may_repeat = are_blocks(values) or (is_hinted and are_blocks(evidence.values(column, scanned)))
        if may_repeat and not tells_time(evidence, column):
            others = x[[one is not column for one in evidence.strongest]]
            likeness = _likeness(values, np.vstack([signs, others]), is_hinted)
            score = max(
                likeness[: len(signs)].max(), np.quantile(likeness[len(signs) :], 0.75) if len(others) else 0
            )
            scores[column] = (
                score + (names_subject(column) or _is_panel(evidence, column, at)) + HINT * is_hinted
            )
    ranked = sorted(scores, key=lambda column: -scores[column])[:MOST_REHEARSED]
    return [column for column in ranked if scores[column] > LEAST_LIKENESS]


def _signs(evidence: Evidence, at: Array, x: Array) -> Array:
    """(2, rows): the target, and what a line leaves of it, where a subject's own level shows best."""
    y = evidence.values(evidence.target, at)
    y = 1.0 * (y == np.median(y).round()) if evidence.has_classes and len(np.unique(y)) > 2 else ranks(y)
    design = np.vstack([np.ones(len(y)), x[: len(y) // 4]]).T
    return np.stack([y, y - design @ np.linalg.lstsq(design, y)[0]])


def _likeness(values: Array, quantities: Array, is_label: bool) -> Array:
    """By what share each quantity differs less within a value than between two.

    A measurement is held against its next value, so that a smooth effect does not count.
    """
    order = np.lexsort((np.random.default_rng(0).random(len(values)), values))
    steps, is_same = np.diff(quantities[:, order], axis=1) ** 2, np.diff(values[order]) == 0
    if not is_same.any() or is_same.all():
        return np.zeros(len(quantities))
    total = 2 * quantities.var(axis=1)
    between = total if is_label else np.minimum(steps[:, ~is_same].mean(axis=1), 2 * total)
    return np.asarray(
        (between - steps[:, is_same].mean(axis=1)) / np.maximum(np.maximum(between, total / 10), 1e-12)
    )


def _is_panel(evidence: Evidence, column: Column, scanned: Array) -> bool:
    """Whether each of its units is seen once at each of the same times."""
    for clock in _clocks(evidence):
        units, times = (
            np.unique(evidence.values(one, scanned), return_inverse=True)[1] for one in (column, clock)
        )
        moments, cells = times.max() + 1, (units.max() + 1) * (times.max() + 1)
        if moments >= 2 and len(np.unique(units * moments + times)) >= max(
            0.98 * len(scanned), FILLED * cells
        ):
            return True
    return False


def _clocks(evidence: Evidence) -> Sequence[Column]:
    return [one for one in (*evidence.others, *evidence.inputs)[:MOST_SCREENED] if tells_time(evidence, one)][
        :2
    ]


def is_steady_within(evidence: Evidence, blocks: Column, column: Column) -> bool:
    """Whether each of the `blocks` has one value of this column."""
    keys, values = (evidence.values(one, evidence.sample) for one in (blocks, column))
    known = ~np.isnan(keys + values)
    return len(np.unique(keys[known] + 1j * values[known])) == len(np.unique(keys[known]))
