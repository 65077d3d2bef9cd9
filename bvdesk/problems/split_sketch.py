"""A few of a table's rows, each with its part in the first round: what a small picture of the split shows."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.problems.resampling.base import Resampler, Split
from bvdesk.tables.design import Design

SHOWN_ROWS = 48
SHOWN_GROUPS = 12
SHOWN_TEST_ROWS = 10


class Part(IntEnum):
    """What a round does with a row."""

    UNUSED = 0
    FIRST_SET = 1
    SECOND_SET = 2
    TESTED = 3


@dataclass(frozen=True)
class SplitSketch:
    """Runs of rows, to be drawn with gaps between them."""

    runs: tuple[tuple[Part, ...], ...]
    caption: str


def sketch_of(resampler: Resampler, split: Split, design: Design) -> SplitSketch:
    parts = np.full(resampler.rows, Part.UNUSED)
    parts[resampler.case_rows if split.cases is None else resampler.case_rows[split.cases]] = Part.TESTED
    for part, rows in zip((Part.FIRST_SET, Part.SECOND_SET), split.learning_rows, strict=False):
        parts[rows] = part
    own, groups, times = np.arange(resampler.own_rows), design.structure.groups, design.structure.times
    if times is not None:
        runs, caption = (
            [_spread(np.argsort(times[own], kind="stable"), parts, SHOWN_ROWS)],
            "rows in time order",
        )
    elif groups is not None:
        chosen = np.unique(groups[_spread(own, parts, SHOWN_GROUPS)])
        runs = [np.flatnonzero(groups[own] == group)[: SHOWN_ROWS // len(chosen)] for group in chosen]
        caption = "rows by group"
    else:
        runs, caption = [_spread(own, parts, SHOWN_ROWS)], "rows"
    if design.test_rows:
        runs.append(np.arange(resampler.own_rows, resampler.rows)[:SHOWN_TEST_ROWS])
    return SplitSketch(tuple(tuple(map(Part, parts[run].tolist())) for run in runs), caption)


def _spread(rows: Array, parts: Array, count: int) -> Array:
    """About so many, evenly, in their order. However few rows have some part, one of them is among these."""
    even = np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)
    present, firsts = np.unique(parts[rows], return_index=True)
    return np.asarray(rows[np.union1d(even, firsts[~np.isin(present, parts[rows[even]])])])
