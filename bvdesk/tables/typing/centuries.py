"""Gives dates with two-digit years their century, so that a column is one unbroken run."""

import numpy as np

from bvdesk.learning_set import Array

LAST_YEAR = 2049  # that a two-digit year can mean, as in spreadsheets
_LONGEST_STEP = 10  # years between neighbouring rows of a series
_DOUBTFUL_SPAN = 50


def with_centuries(days: Array, is_short: Array) -> tuple[Array, tuple[int, int] | None]:
    """`days` has a date or NaN for each row; `is_short` marks the rows whose year had two digits.

    Also gives the first and the last year, if another choice of centuries is about as likely.
    """
    months = _months(days[is_short])
    years = months.astype(np.int64) // 12 + 1970
    run, is_doubtful = _unbroken_run(years % 100)
    known = days[~is_short & ~np.isnan(days)]
    if len(known):
        middle = np.median(_months(known).astype(np.int64)) / 12 + 1970
        run += 100 * round((middle - np.median(run)) / 100)
    else:
        run += (LAST_YEAR - run.max()) // 100 * 100
    moved = days.copy()
    moved[is_short] += (months + 12 * (run - years)).astype("M8[D]").astype(np.int64)
    moved[is_short] -= months.astype("M8[D]").astype(np.int64)
    return moved, (int(run.min()), int(run.max())) if is_doubtful else None


def _months(days: Array) -> Array:
    return np.asarray(np.floor(days).astype(np.int64).astype("M8[D]").astype("M8[M]"))


def _unbroken_run(years: Array) -> tuple[Array, bool]:
    """Years from 0 to 99, counted on past 99 where that closes a break; and whether that is in doubt."""
    steps = (np.diff(years, prepend=years[0]) + 50) % 100 - 50
    if np.abs(steps).max() <= _LONGEST_STEP:  # the rows tell the order, even over more than a century
        return years[0] + np.cumsum(steps), False
    # Of equal gaps the first is taken, which is the one across the usual turn of the century.
    turned = (years - LAST_YEAR - 1) % 100
    distinct = np.unique(turned)
    first = distinct[np.argmax(np.diff(distinct, prepend=distinct[-1] - 100))]
    run = (turned - first) % 100 + first + LAST_YEAR + 1
    return run, bool(np.ptp(run) > _DOUBTFUL_SPAN)
