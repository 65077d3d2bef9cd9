"""Finds rows that are copies or near copies of each other, as oversampling or places in clusters give."""

from collections.abc import Iterator

import numpy as np

from bvdesk.tables.blocks import (
    QUERIES,
    SEARCHED_ROWS,
    SEARCHED_RUNS,
    are_blocks,
    coordinates,
    copy_radius,
    near_copies,
    nearest,
    runs_of,
)
from bvdesk.tables.checks.candidates import Candidate
from bvdesk.tables.checks.evidence import Evidence, sample_of
from bvdesk.tables.checks.rehearsal import ROWS, shuffled_folds

LEADING = 3.0
LEAST_SHARE = 0.15  # of the rows, that have a near copy


def copy_candidates(evidence: Evidence) -> Iterator[Candidate]:
    """Where the inputs allow few combinations, shuffled columns have equal rows too, and the radius is 0."""
    searched = runs_of(len(evidence), SEARCHED_ROWS, SEARCHED_RUNS)
    x = coordinates(evidence.inputs, evidence.rows[searched])
    radius, queries = copy_radius(x), sample_of(np.arange(len(x)), QUERIES)
    mates, distances = nearest(x, queries)
    if np.mean(distances < radius) < LEAST_SHARE:
        return
    # Of a large table, rows that have their nearest ones with them.
    chosen = np.arange(len(x)) if len(x) <= ROWS else np.unique([queries, mates, nearest(x, mates)[0]])
    blocks = near_copies(x[chosen], radius)
    if are_blocks(1.0 * blocks):
        yield Candidate(
            "duplicates", {"split": "clusters"}, None, searched[chosen], shuffled_folds(blocks), LEADING
        )
