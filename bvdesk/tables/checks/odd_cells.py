"""The checks for numbers that stand in for missing values, and for lone wild ones."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence, named, names
from bvdesk.tables.checks.outcome import Outcome
from bvdesk.tables.table import Column, labels_in
from bvdesk.tables.wording import listed

# Nines, survey codes, round negative numbers, and the ends of common number types.
_CODE = re.compile(
    r"9[78]|-?9{2,}[5-9]?(\.9+)?|-?9\.9{2,}|-?8{3,}|-?7{3,}|-[1-9]|-77|-88|-[1-9]0{2,}|-3276[78]|32767|65535"
    r"|-?214748364[78]|-?[19](\.\d+)?e\+[123]\d|-?3\.4\d*e\+38"
)
_NINES = (99, 999, 9999, 99999)
LEAST_OTHER_VALUES, LEAST_ROWS = 5, 20
ZERO_GAP = 0.15  # of the other values' range
WILD, LONG_TAIL = 10, 20  # times the next farthest cell's distance; and that one's, times the usual distance
MOST_MEASURED = 300


def odd_cells(evidence: Evidence) -> Iterator[Outcome]:
    """Once `missing` is set, they are only named. If it is empty, the user has said that all are real."""
    numeric = [evidence.target] * (not evidence.has_classes) + list(evidence.inputs)
    stand_ins: dict[Column, list[float]] = {}
    wild: dict[Column, float] = {}
    for column, value in _cut_off_ends(evidence, [one for one in numeric if one.type == "number"]):
        checkpoint()
        uses, values = np.count_nonzero(column.values == value), evidence.values(column, evidence.sample)
        codes = [one for one in _codes_beside(value) if one in values] + [value]
        rest = values[~np.isin(values, codes) & ~np.isnan(values)]
        if _stands_in(codes[0], rest, int(uses) + len(codes) - 1, column is evidence.target):
            stand_ins.setdefault(column, []).extend(codes)
        elif (
            uses == 1
            and _is_wild(value, rest)
            and _is_alone(value, rest, evidence.values(column, slice(None)))
        ):
            wild[column] = value
    if evidence.target in wild:
        value = wild.pop(evidence.target)
        message = (
            f"The target is {_spelt(value)} {_place(evidence, evidence.target, value)}, far beyond all its "
            "other values. It is kept, and may outweigh them. Check that it is no mistake."
        )
        yield Outcome(Finding("wild_value", message, (evidence.target.name,)))
    if evidence.choices.missing != () or not evidence.may_change:
        yield from _about_stand_ins(evidence, stand_ins)
        yield from _about_wild_cells(evidence, wild)


def _codes_beside(end: float) -> list[float]:
    """Surveys use several, such as 98 for "don't know" beside 99. The innermost comes first."""
    if end in _NINES:
        return [end - 2, end - 1]
    return [float(code) for code in range(-1, int(end), -1)] if end in range(-9, -1) else []


def _cut_off_ends(evidence: Evidence, columns: Sequence[Column]) -> list[tuple[Column, float]]:
    """The least and greatest values that are worth a closer look, found for all columns at once."""
    x = np.sort(evidence.matrix(columns, evidence.sample), axis=1)
    ends = np.array([[np.fmin.reduce(one.values), np.fmax.reduce(one.values)] for one in columns]).reshape(
        -1, 2
    )
    innermost = np.array([[*_codes_beside(end), end][0] for end in ends.ravel().tolist()]).reshape(-1, 2)
    inner = np.where((x > innermost[:, :1]) & (x < innermost[:, 1:]), x, np.nan)
    low, high = np.fmin.reduce(inner, axis=1), np.fmax.reduce(inner, axis=1)
    gaps, spread = np.column_stack([low - ends[:, 0], ends[:, 1] - high]), (high - low)[:, None]
    uses = np.column_stack([(x == ends[:, :1]).sum(axis=1), (x == ends[:, 1:]).sum(axis=1)])
    may_repeat = (uses > 1) | (len(evidence.sample) < len(evidence))
    has_many = (np.diff(x, axis=1) > 0).sum(axis=1, keepdims=True) >= LEAST_OTHER_VALUES
    is_code = (ends[:, :1] < 0) & (low[:, None] >= 0) & [True, False]  # however long the other tail is
    found = np.argwhere(has_many & ((gaps > np.where(may_repeat, 0.04, 2) * spread) | (is_code & may_repeat)))
    return [(columns[at], float(ends[at, end])) for at, end in found[:MOST_MEASURED]]


def _stands_in(value: float, rest: Array, uses: int, is_target: bool) -> bool:
    distinct = np.unique(rest)
    if len(distinct) < LEAST_OTHER_VALUES:
        return False
    gap, (low, high) = np.abs(distinct - value).min(), np.quantile(rest, [0.01, 0.99], method="nearest")
    breaks_steps = gap > 5 * np.median(np.diff(distinct))  # as a count's zeros do not
    if _CODE.fullmatch(_spelt(value)) and (uses > 1 or abs(value) >= 99):
        if value < 0 <= distinct[0]:  # a sign that the quantity cannot have needs no great distance
            return bool(gap > 0.1 * (np.quantile(rest, 0.75) - low) and breaks_steps)
        return bool(gap > (1 if uses > 1 else 3) * (high - low))
    if is_target or len(rest) < LEAST_ROWS:  # a target is often truly 0, or else large
        return False
    if value == 0 and uses > 1:
        return bool(gap > ZERO_GAP * (high - low) and breaks_steps)
    return bool(uses > 2 and gap > 3 * (high - low) and breaks_steps)


def _is_wild(value: float, rest: Array) -> bool:
    """Among a sample of the `rest`, which must have no long tail of their own."""
    if len(rest) < LEAST_ROWS:
        return False
    middle = np.median(rest)
    distances = np.abs(rest - middle)
    return bool(
        WILD * distances.max() < abs(value - middle) and distances.max() < LONG_TAIL * distances.mean()
    )


def _is_alone(value: float, rest: Array, values: Array) -> bool:
    """Among all rows: the top of a long tail has others not far below it."""
    middle = np.median(rest)
    return bool(
        np.count_nonzero(WILD * np.abs(values - middle) >= abs(value - middle)) == 1 and value in values
    )


def _about_stand_ins(evidence: Evidence, found: Mapping[Column, list[float]]) -> Iterator[Outcome]:
    if not found:
        return
    values = dict.fromkeys(value for own in found.values() for value in own)
    what = listed(
        [f"{_spelt(value)} in {named([one for one in found if value in found[one]])}" for value in values], 3
    )
    seen, gaps = (
        f"The value {what} is cut off from the others by a gap",
        {one.name: own for one, own in found.items()},
    )
    if evidence.may_change and evidence.choices.missing is None:
        message = f"{seen}, and counts as missing. If it is real, set missing to []."
        finding = Finding(
            "stand_in", message, tuple(gaps), {"missing": ()}, "Take it as real", is_handled=True
        )
        yield Outcome(finding, f"to count {what} as missing", gaps=gaps)
    else:
        cure = "replace it by NaN" if evidence.is_python else "add it to missing"
        message = f"{seen}, and is used as a number. If it means that the value is missing, {cure}."
        yield Outcome(
            Finding("stand_in", message, tuple(gaps), {"missing": gaps}, "Count it as missing"),
            gaps={} if evidence.may_change else gaps,
        )


def _about_wild_cells(evidence: Evidence, found: Mapping[Column, float]) -> Iterator[Outcome]:
    if not found:
        return
    cells = [
        f"{quoted(one.name)} is {_spelt(value)} {_place(evidence, one, value)}"
        for one, value in found.items()
    ]
    seen, gaps = (
        f"{listed(cells, 3)}, far beyond all other values there",
        {one.name: [own] for one, own in found.items()},
    )
    if evidence.may_change and evidence.choices.missing is None:
        message = f"{seen}. That counts as missing. If it is real, set missing to []."
        finding = Finding(
            "wild_value", message, names([*found]), {"missing": ()}, "Take it as real", is_handled=True
        )
        yield Outcome(finding, f"to count a wild value of {named([*found])} as missing", gaps=gaps)
    else:
        message = f"{seen}. Check that it is no mistake."
        yield Outcome(
            Finding("wild_value", message, names([*found]), {"missing": gaps}, "Count it as missing"),
            gaps={} if evidence.may_change else gaps,
        )


def _place(evidence: Evidence, column: Column, value: float) -> str:
    row, labels = np.flatnonzero(column.values == value)[:1], evidence.table.row_labels
    if labels is None:
        return f"in row {row[0]}"
    return f"{'on line' if labels.names[0] == 'line' else 'in row'} {labels_in(labels.columns[0], row)[0]}"


def _spelt(value: float) -> str:
    """A number that was stored in 32 bits shows only the digits that those hold."""
    is_single = abs(value) < 2**24 and not value.is_integer() and float(np.float32(value)) == value
    return str(np.float32(value)) if is_single else f"{value:.12g}"
