"""An estimate as plain values: the JSON result."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.cautions import cautions
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.selection import pick_shares
from bvdesk.learners.selection import Select
from bvdesk.learning_set import Array
from bvdesk.problems.protocols import TableSource

FORMAT = 1


def record(estimate: Estimate, pointwise: bool = False) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "experiment": estimate.experiment.to_data(),
        "loss": estimate.plan.loss,
        "warnings": cautions(estimate),
        "table": _table(estimate),
        "rows": [_row(row) | ({"pointwise": _pointwise(row)} if pointwise else {}) for row in estimate.rows],
        "differences": [
            {
                "learner": row.learner,
                "minus": base.learner,
                "sweep_value": base.sweep_value if row.sweep_index is None else row.sweep_value,
                "terms": _terms({term: row.minus(base, term) for term in row.terms if term in base.terms}),
            }
            for row, base in estimate.differences()
        ],
    }


def _table(estimate: Estimate) -> dict[str, Any] | None:
    source = estimate.plan.sources[0]
    if not isinstance(source, TableSource):
        return None
    return {
        "rows": source.row_count,
        "inputs": list(source.input_names),
        "target": source.target_name,
        "task": source.dataset.task,
        "classes": list(source.class_names) or None,
    }


def _row(row: Row) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "learner": row.learner,
        "sweep_value": row.sweep_value,
        "learning_sets": row.sets,
        "learning_size": row.source.shape.learning_size,
        "failed": row.failed,
        "seconds": row.seconds,
        "terms": _terms(row.terms),
        "parts": list(row.parts),
        "measures": {name: _known(value) for name, value in row.measures.items()},
    }
    if isinstance(row.settings, Select):
        shares = zip(row.settings.values, pick_shares(row).tolist(), strict=True)
        fields["picks"] = [{"value": value, "share": _known(share)} for value, share in shares]
    return fields


def _terms(terms: Mapping[str, Interval]) -> dict[str, dict[str, float | None]]:
    return {name: {end: _known(value) for end, value in vars(term).items()} for name, term in terms.items()}


def _pointwise(row: Row) -> dict[str, Any]:
    """One list for each quantity, over the test cases."""
    source = row.source
    names = source.class_names or (source.target_name,)
    return {
        "inputs": dict(zip(source.input_names, map(_listed, source.test_inputs.T), strict=False)),
        "truth": dict(zip(names, map(_listed, source.truth.T), strict=True)),
        "average_model": dict(zip(names, map(_listed, row.average_model.T), strict=True)),
        "terms": {name: _listed(values) for name, values in row.pointwise.items()},
    }


def _listed(values: Array) -> list[float | None]:
    return [_known(value) for value in values.tolist()]


def _known(value: float) -> float | None:
    return value if isfinite(value) else None
