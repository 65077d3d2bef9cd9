"""An estimate as plain values: the JSON result."""

import json
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from math import isfinite
from typing import Any

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.sweep import Position
from bvdesk.engine.warnings import findings_of, warnings_of
from bvdesk.learning_set import Array
from bvdesk.parameters import SweepValue, spelt

FORMAT = 1


def record(estimate: Estimate, pointwise: bool = False) -> dict[str, Any]:
    return _record(estimate, _listed if pointwise else None)


def json_pieces(estimate: Estimate, pointwise: bool = False) -> Iterator[str]:
    """The record as JSON text. A list over the test cases exists only while it is being written."""
    encoder = json.JSONEncoder(indent=None if pointwise else 1, default=_listed)
    pieces = encoder.iterencode(_record(estimate, np.asarray if pointwise else None))
    while text := "".join(islice(pieces, 10_000)):
        checkpoint()
        yield text


def _record(estimate: Estimate, over_cases: Callable[[Array], Any] | None) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "experiment": estimate.experiment.to_data() if estimate.origin.is_fitted_here else None,
        "loss": estimate.loss.name,
        "warnings": warnings_of(estimate),
        "findings": [finding.to_data() for finding in findings_of(estimate)],
        "table": _table(estimate),
        "split": estimate.case_sets[0].split_data if estimate.case_sets[0].row_count else None,
        "other_answers": [one.model_dump() for one in estimate.diagnosis.other_answers]
        if estimate.diagnosis
        else [],
        "rows": [
            _row(estimate, row) | ({"pointwise": _pointwise(row, over_cases)} if over_cases else {})
            for row in estimate.rows
        ],
        "differences": [
            {
                "learner": row.learner,
                "minus": base.learner,
                **_swept_values(estimate, row.position.filled_from(base.position)),
                "terms": _terms({term: row.minus(base, term) for term in row.terms if term in base.terms}),
            }
            for row, base in estimate.differences()
        ],
    }


def _table(estimate: Estimate) -> dict[str, Any] | None:
    cases = estimate.case_sets[0]
    if not cases.row_count:
        return None
    return {
        "rows": cases.row_count,
        "inputs": list(cases.input_names),
        "target": cases.target_name,
        "task": "classification" if cases.class_names else "regression",
        "classes": list(cases.class_names) or None,
    }


def _swept_values(estimate: Estimate, position: Position) -> dict[str, SweepValue]:
    return {"sweep_value": None} | {axis.key: spelt(axis.value_at(position)) for axis in estimate.axes}


def _row(estimate: Estimate, row: Row) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "learner": row.learner,
        **_swept_values(estimate, row.position),
        "learning_sets": row.sets,
        "learning_size": row.source.shape.learning_size if estimate.origin.is_fitted_here else None,
        "failed": row.failed,
        "seconds": row.seconds,
        "terms": _terms(row.terms),
        "parts": list(row.parts),
        "measures": {name: _known(value) for name, value in row.measures.items()},
    }
    if row.baseline:
        fields |= _terms({"baseline": row.baseline})
    if row.selection:
        shares = zip(row.selection.values, row.pick_shares().tolist(), strict=True)
        fields["picks"] = [{"value": spelt(value), "share": _known(share)} for value, share in shares]
    return fields


def _terms(terms: Mapping[str, Interval]) -> dict[str, dict[str, float | None]]:
    return {name: {end: _known(value) for end, value in vars(term).items()} for name, term in terms.items()}


def _pointwise(row: Row, listed: Callable[[Array], Any]) -> dict[str, Any]:
    """One list for each quantity, over the test cases."""
    source = row.source
    names = source.class_names or (source.target_name,)
    keys = {"row": source.case_rows, "label": source.case_labels()} if source.row_count else {}
    return {
        "inputs": dict(zip(source.input_names, map(listed, source.test_inputs.T), strict=False)),
        "truth": dict(zip(names, map(listed, source.truth.T), strict=True)),
        "average_model": dict(zip(names, map(listed, row.average_model.T), strict=True)),
        "terms": {name: listed(values) for name, values in row.pointwise.items()},
        **{name: listed(values) for name, values in keys.items()},
    }


def _listed(values: Array) -> list[Any]:
    if values.dtype == object:  # labels
        return list(values)
    return [_known(value) for value in values.tolist()]


def _known(value: float) -> float | None:
    return value if isfinite(value) else None
