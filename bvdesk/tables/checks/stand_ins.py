"""The check for a number that stands in for missing values."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.table import Column
from bvdesk.tables.wording import counted, listed

# Nines, survey codes, round negative numbers, and the ends of common number types.
_CODE = re.compile(
    r"-?9{2,}[5-9]?(\.9+)?|-?9\.9{2,}|-?8{3,}|-?7{3,}|-[1-9]|-77|-88|-[1-9]0{2,}|-3276[78]|32767|65535"
    r"|-?214748364[78]|-?[19](\.\d+)?e\+[123]\d|-?3\.4\d*e\+38"
)
LEAST_OTHER_VALUES = 5
MOST_COLUMNS_MEASURED = 200


def stand_ins(evidence: Evidence) -> dict[float, list[Column]]:
    """Codes that lie far from the rest of a column, each with those columns."""
    found: dict[float, list[Column]] = {}
    measured = 0
    for column in _numeric(evidence):
        checkpoint()
        for code in {float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values))}:
            if _CODE.fullmatch(_spelt(code)) and (measured := measured + 1) <= MOST_COLUMNS_MEASURED:
                values = evidence.values(column, evidence.sample)
                if _is_far(code, values[(values != code) & ~np.isnan(values)], int(np.sum(values == code))):
                    found.setdefault(code, []).append(column)
    return found


def stand_in_findings(evidence: Evidence, found: dict[float, list[Column]]) -> Iterator[Finding]:
    for code, columns in sorted(found.items())[:3]:
        first, values = columns[0], evidence.values(columns[0], slice(None))
        rest = values[values != code]
        others = [
            one
            for one in _numeric(evidence)[:MOST_COLUMNS_MEASURED]
            if one is not first and code in one.values
        ]
        also = f" It is also in {listed([quoted(one.name) for one in others], 3)}." if others else ""
        cure = (
            "replace it by NaN, or drop those rows"
            if evidence.is_python
            else f"add {_spelt(code)} to missing"
        )
        yield Finding(
            "stand_in",
            f"{quoted(first.name)} is {_spelt(code)} in {counted(len(values) - len(rest), 'row')}, far from "
            f"its other values ({np.nanmin(rest):g} to {np.nanmax(rest):g}), and that is used as a "
            f"number.{also} If it means that the value is missing, {cure}.",
            tuple(one.name for one in (first, *others)),
            {"missing": (int(code) if code.is_integer() and abs(code) < 1e15 else code,)},
            f"Treat {_spelt(code)} as missing",
        )


def without(evidence: Evidence, found: dict[float, list[Column]]) -> Evidence:
    """For the other checks: a code in many columns at once would look like a leak or a group."""
    if not found:
        return evidence

    missing: dict[Column, list[float]] = {}
    for code, columns in found.items():
        for column in columns:
            missing.setdefault(column, []).append(code)
    kept = np.flatnonzero(
        ~np.isin(evidence.values(evidence.target, slice(None)), missing.get(evidence.target, []))
    )
    test_rows = int(np.count_nonzero(kept >= len(evidence) - evidence.design.test_rows))
    design = replace(evidence.design, structure=evidence.design.structure.take(kept), test_rows=test_rows)
    rows, fingerprints = evidence.rows[kept], evidence.fingerprints[kept]
    return replace(evidence, rows=rows, design=design, fingerprints=fingerprints, missing=missing)


def _numeric(evidence: Evidence) -> list[Column]:
    columns = [evidence.target] * (not evidence.has_classes) + list(evidence.inputs)
    return [column for column in columns if column.type == "number"]


def _spelt(code: float) -> str:
    """A number that was stored in 32 bits shows only the digits that those hold."""
    is_single = abs(code) < 2**24 and not code.is_integer() and float(np.float32(code)) == code
    return str(np.float32(code)) if is_single else f"{code:.12g}"


def _is_far(code: float, rest: Array, uses: int) -> bool:
    distinct = np.unique(rest)
    if len(distinct) < LEAST_OTHER_VALUES or (uses < 2 and abs(code) < 99):
        return False
    gap, (low, high) = np.abs(distinct - code).min(), np.quantile(rest, [0.01, 0.99])
    if code < 0 <= distinct[0]:  # a sign that the quantity cannot have needs no great distance
        return bool(gap > 0.1 * (high - low) and gap > 5 * np.median(np.diff(distinct)))
    return bool(gap > (1 if uses > 1 else 3) * (high - low))
