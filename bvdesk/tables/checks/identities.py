"""The check for inputs that are the target in another form."""

from collections.abc import Iterator, Sequence
from math import lgamma, log

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence, is_whole, named, names
from bvdesk.tables.checks.outcome import Outcome
from bvdesk.tables.table import Column
from bvdesk.tables.verdict import Alternative
from bvdesk.tables.wording import listed

REASON = "the target in another form"
LEAST_ROWS = 12
MATCHING = 0.97  # of the rows: a few cells may be mistyped
CHANCE = 1e-5  # the most that a pattern may have of arising by luck
BORDER_STEPS = 25  # a wider gap between two classes, in steps between rows, is no threshold's work


def identities(evidence: Evidence) -> Iterator[Outcome]:
    """They are set aside only if an input is left."""
    time = evidence.design.names.get("time")
    columns, leaks, how = [one for one in evidence.strongest if one.name != time], [], ""
    for column in columns:
        checkpoint()
        if reason := _as_identity(evidence, column):
            leaks.append(column)
            how = how or reason
    numeric = [one for one in evidence.inputs if one.type == "number" and one not in leaks]
    if evidence.target.type == "number" and (terms := _summing(evidence, numeric)):
        leaks, how = [*terms, *leaks], f"it is the sum or difference of {named(terms)}"
    if not leaks or len(leaks) == len(evidence.inputs):
        return
    seen = f"{named(leaks)} give{'s' * (len(leaks) == 1)} the target away: {how}."
    free = [one for one in leaks if one not in evidence.kept]
    if not (free and evidence.may_change):
        message = f"{seen} Unless that is known when a prediction is needed, {evidence.to_drop(len(leaks))}."
        finding = Finding(
            "leak", message, names(leaks), {"ignore": names(leaks)}, f"Ignore {named(leaks, 2)}"
        )
        yield Outcome(finding, set_aside={} if evidence.may_change else dict.fromkeys(names(leaks), REASON))
        return
    they = "It is" if len(free) == 1 else "They are"
    message = (
        f"{seen} {they} set aside. To use {named(free)}, name {'it' if len(free) == 1 else 'them'} in keep."
    )
    yield Outcome(
        Finding(
            "leak", message, names(free), {"keep": names(free)}, f"Use {named(free, 2)}", is_handled=True
        ),
        f"to set aside {named(free)}, which give{'s' * (len(free) == 1)} the target away",
        set_aside=dict.fromkeys(names(free), REASON),
        other=Alternative(
            assumes=f"a case with {listed(names(free), 3)} known", settings={"keep": [*names(free)]}
        ),
    )


def _as_identity(evidence: Evidence, column: Column) -> str:
    """Empty if it is none."""
    x, y = evidence.values(column, evidence.sample), evidence.y
    known = ~np.isnan(x)
    if evidence.has_classes and _is_filled_for_one_class(known, y):
        return f"{named([column])} is filled in for one class only"
    x, y = x[known], y[known]
    if len(x) < max(LEAST_ROWS, len(known) / 2) or not (np.ptp(x) and np.ptp(y)):
        return ""
    if evidence.has_classes and _is_renaming(x, y):
        return f"it is {named([column])} under other labels"
    if column.type != "text" and evidence.has_classes and _is_threshold(x, y):
        return f"it is a threshold on {named([column])}"
    if not evidence.has_classes and len(np.unique(x)) <= 10 and _is_threshold(y, x):
        return f"{named([column])} is a threshold on it"
    if column.type != "text" and not evidence.has_classes and _is_rescaling(x, y):
        return f"it is {named([column])}, but for units or rounding"
    return ""


def _log_arrangements(labels: Array) -> float:
    """In how many orders the rows' labels could stand, beyond renaming them."""
    counts = np.unique(labels, return_counts=True)[1].tolist()
    return lgamma(len(labels) + 1) - sum(lgamma(count + 1) for count in counts) - lgamma(len(counts) + 1)


def _is_filled_for_one_class(known: Array, y: Array) -> bool:
    if known.all() or not known.any():
        return False
    labels, counts = np.unique(y[known], return_counts=True)
    share = np.mean(y == labels[counts.argmax()])
    return bool(
        counts.max() >= max(MATCHING, 1 - (1 - share) / 20) * known.sum()
        and counts.max() * log(share) < log(CHANCE)
    )


def _is_renaming(x: Array, y: Array) -> bool:
    pairs = len(np.unique(x + 1j * y))
    return pairs == len(np.unique(x)) == len(np.unique(y)) and -_log_arrangements(y) < log(CHANCE)


def _is_threshold(x: Array, labels: Array) -> bool:
    """Whether each label has its own stretch of x, and the stretches touch. Honest classes lie apart or
    overlap.
    """
    order = np.lexsort((labels, x))
    x, borders = x[order], np.flatnonzero(np.diff(labels[order]))
    distinct = np.unique(x)
    if len(borders) >= len(np.unique(labels)) or len(distinct) < 2 * len(borders) + 3:
        return False
    steps, places = np.diff(distinct), np.searchsorted(distinct, x[borders])
    if (x[borders] == x[borders + 1]).any() or -_log_arrangements(labels) > log(CHANCE):
        return False
    # A gap is judged by the steps around it, and by those in the thick of the rows.
    around = np.array([np.delete(steps[max(0, at - 5) : at + 6], min(at, 5)).mean() for at in places])
    return bool(
        ((steps[places] < 5 * around) & (steps[places] < BORDER_STEPS * steps.mean())).all()
        and _is_thick(x, borders)
    )


def _is_thick(x: Array, borders: Array) -> bool:
    """Whether rows are not much sparser at each border than on both its sides, as between two clusters."""
    reach = max(2, len(x) // 30)
    widths = x[2 * reach :] - x[: -2 * reach]
    for at in np.clip(borders - reach, 0, len(widths) - 1):
        sides = [side for side in (widths[:at], widths[at + 1 :]) if len(side)]
        if widths[at] > 4 * max(np.median(side) for side in sides) > 0:
            return False
    return True


def _is_rescaling(x: Array, y: Array) -> bool:
    """Whether one is a straight function of the other or of its logarithm, to within its rounding."""
    if min(len(np.unique(x)), len(np.unique(y))) < 6:
        return False
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    order = np.lexsort((y * np.sign(np.cov(x, y)[0, 1]), x))
    steps = np.sign(np.diff(y[order]))
    if min(np.mean(steps > 0), np.mean(steps < 0)) > 1 - MATCHING:
        return _within_rounding(x, y)
    forms = [(x, y)] + [(np.log(a), b) for a, b in ((x, y), (y, x)) if a.min() > 0]
    return any(abs(np.corrcoef(a, b)[0, 1]) > 0.9999 for a, b in forms) or _within_rounding(x, y)


def _within_rounding(x: Array, y: Array) -> bool:
    slope, level = np.polyfit(x, y, 1)
    step = max(np.diff(np.unique(y)).min(), abs(slope) * np.diff(np.unique(x)).min())
    return bool(step < y.std() and np.mean(np.abs(y - level - slope * x) <= 0.6 * step + 1e-9) >= MATCHING)


def _summing(evidence: Evidence, columns: Sequence[Column]) -> list[Column]:
    """Two or three whose sum, with any signs, is the target. A few rows name the suspects."""
    columns = columns if len(columns) <= 100 else [one for one in evidence.strongest if one in columns]
    x, y = evidence.matrix(columns, evidence.sample[:300]), evidence.y[:300]
    if len(columns) < 2 or len(y) < LEAST_ROWS or len(np.unique(y)) < 5:
        return []
    decimals = next((count for count in range(7) if is_whole(np.round(y * 10.0**count, 3))), 9)
    slack = 2.01 * 10.0**-decimals if decimals else 0.0
    slack = (slack if slack < y.std() / 50 else 0.0) + 1e-9 * np.abs(y).max()
    signed = np.vstack([np.nan_to_num(x), -np.nan_to_num(x), np.zeros(len(y))])
    # Weighted sums over a few rows, since single rows of small counts match by chance.
    for probe in np.array_split(np.arange(min(len(y), 18)), 3):
        checkpoint()
        weights = np.sqrt(np.arange(2, 2 + len(probe)))
        keys, wanted, reach = signed[:, probe] @ weights, y[probe] @ weights, slack * weights.sum()
        order, (first, second) = np.argsort(keys), np.triu_indices(len(keys) - 1, 1)
        rest = wanted - keys[first] - keys[second]
        starts, ends = (
            np.searchsorted(keys[order], rest - reach),
            np.searchsorted(keys[order], rest + reach, "right"),
        )
        matches = []
        for pair in np.flatnonzero(ends > starts)[:2000]:
            for third in order[starts[pair] : ends[pair]][-3:]:
                terms = [first[pair], second[pair], third]
                places = [one % len(columns) for one in terms if one < 2 * len(columns)]
                if (
                    len(set(places)) == len(places)
                    and np.mean(np.abs(signed[terms].sum(axis=0) - y) <= slack) >= MATCHING
                ):
                    matches.append(sorted(places))
        if matches:
            return [columns[at] for at in min(matches, key=len)]
    return []
