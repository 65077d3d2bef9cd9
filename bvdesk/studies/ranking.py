"""Which learner errs least, which cannot be told from it, and how much of its lead is luck."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bvdesk.decomposition.full_size.summary import CaseMeans
from bvdesk.decomposition.intervals import NORMAL_QUANTILE, Interval, RoundingError, is_narrow
from bvdesk.engine.estimate import Row
from bvdesk.learning_set import Array

REPLICATES = 500
EQUAL = 1e-9  # errors that differ by less than this share differ by rounding
EXACT = 1e-18  # of the targets' mean square: a smaller error is none


@dataclass(frozen=True)
class Ranking:
    """Of the learners that have predicted every case."""

    winner: Row
    tied: list[Row]  # from the least error up
    is_clear: bool  # whether every other learner is surely worse
    chosen: Interval  # the winner's error, with the luck of picking it taken out


def is_ranked(row: Row) -> bool:
    return bool(np.isfinite(row.terms["error"].value)) and not row.missed


def error_of(row: Row) -> Interval:
    """A first look has too few learning sets to show their luck. Its interval counts that of the cases."""
    error = row.terms["error"]
    if np.isfinite(error.low):
        return error
    reach = NORMAL_QUANTILE * float(np.linalg.norm(row.all_terms.overall["error"][row.variant].cases))
    highest = row.group.layout.loss.highest(row.group.layout.outputs)
    return Interval(
        error.value, float(np.fmax(error.value - reach, 0)), float(np.minimum(error.value + reach, highest))
    )


def ranking_of(rows: Sequence[Row]) -> Ranking | None:
    ranked = sorted(filter(is_ranked, rows), key=lambda row: row.terms["error"].value)
    if not ranked:
        return None
    least = ranked[0].terms["error"].value
    level = least * (1 + EQUAL) + EXACT * float((ranked[0].source.truth ** 2).mean())
    equal = [row for row in rows if row in ranked and row.terms["error"].value <= level]
    winner, rivals = equal[0], [row for row in ranked if row is not equal[0]]
    error, gaps = error_of(winner), {row: row.minus(winner, "error") for row in rivals}
    close = [
        row
        for row, gap in gaps.items()
        if gap.low <= 0 and gap.value <= error.value and is_narrow(gap, error)
    ]
    tied = [row for row in rivals if row in equal or row in close]
    luck = luck_of_picking(
        winner, [row.pointwise["error"] for row in (winner, *rivals) if row is winner or row not in equal]
    )
    high = np.minimum(error.high + luck, winner.group.layout.loss.highest(winner.group.layout.outputs))
    chosen = type(error)(error.value + luck, error.low, float(high))
    return Ranking(winner, tied, not tied and all(gap.low > 0 for gap in gaps.values()), chosen)


def luck_of_picking(winner: Row, losses: Sequence[Array]) -> float:
    """Picks on a bootstrap sample of the rows' losses, and scores on the rest (Tsamardinos and others, 2018).

    It is measured against the winner on the same rows, and so is exactly 0 if that is picked every time.
    `losses` has each learner's at each case, the winner's first.
    """
    cases = CaseMeans(winner.group.truth)
    shares = cases.shares(losses[0][None])[0]
    sums, weights = (
        np.array([np.bincount(cases.lots, shares * np.nan_to_num(one)) for one in losses]),
        np.bincount(cases.lots, shares),
    )
    lots = len(weights)
    counts = np.random.default_rng(0).multinomial(lots, np.full(lots, 1 / lots), REPLICATES)
    left_out = (counts == 0) @ weights
    scored = (counts == 0) @ (sums - sums[0]).T
    excess = np.take_along_axis(scored, (counts @ sums.T).argmin(axis=1)[:, None], 1)[:, 0]
    usable = left_out > 0
    return max(0.0, float(np.mean(excess[usable] / left_out[usable]))) if usable.any() else 0.0


def ceiling_of(rows: Sequence[Row], winner: Row) -> Interval:
    """What the noise is at most: the least bias² + noise of any learner, or under the error rate its error.

    It is never above the winner's own error. Votes have no variance that may be taken off.
    """
    bounds = [row.terms["error"] for row in rows if is_ranked(row)]
    if not winner.group.layout.loss.scores_decisions:
        bounds += [row.terms["bias2_plus_noise"] for row in rows if is_ranked(row)]
    own = error_of(winner)
    if isinstance(own, RoundingError):
        return own
    if own.is_open:  # the rows that carry its error may be noise, which any learner's fit would hide
        return Interval(own.value, 0.0, np.nan)
    least = min((one for one in bounds if one.high <= own.high), key=lambda one: one.high, default=own)
    value = min(max(least.value, 0.0), own.value)
    return Interval(value, min(least.low, value), least.high)
