"""The terms at each of the user's rows, as a sheet and as a data frame."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.warnings import warnings_of
from bvdesk.export.sheets import Cell, Heading, Sheet, row_cells, row_headings, setting_sentence
from bvdesk.figures.case_listing import CaseListing
from bvdesk.figures.scene import Focus, Scene
from bvdesk.learning_set import Array
from bvdesk.problems.base import Cases, Source

if TYPE_CHECKING:
    import pandas

LINES_AT_ONCE = 10_000
BELOW_ZERO = " At one row its estimate can fall below 0, which means that it is too small to measure."


def case_headings(estimate: Estimate, listing: CaseListing) -> list[Heading]:
    own = [
        Heading("row", "row", "Its position in your table, from 0.", is_setting=True),
        Heading("label", listing.row.source.label_name, "What your table calls the row.", is_setting=True),
        Heading("observed", "observed", "The row's own target."),
        Heading("average_model", "average model", "What the models predict there, taken together."),
        Heading("relative_weight", "weight", "How much the row counts, relative to the others."),
    ]
    split = estimate.decomposition
    for term in listing.row.pointwise:
        caveat = BELOW_ZERO * term.startswith("bias2")
        own.append(Heading(term, split.term_title(term), split.term_meaning(term) + caveat))
    by_key = {heading.key: heading for heading in own}
    return [by_key[key] for key in listing.columns]


def cases_sheet(scene: Scene) -> Sheet:
    """Of every row of results that has the focused one's columns, each sorted as the focus says."""
    estimate, listing = scene.estimate, CaseListing(scene.row)
    rows = [row for row in estimate.rows if _kind(row) == _kind(scene.row)]
    headings = [*row_headings(estimate), *case_headings(estimate, listing)]
    lines = _Lines(estimate, rows, scene.focus)
    return Sheet("Cases", headings, lines, [setting_sentence(estimate)], warnings_of(estimate))


def _kind(row: Row) -> tuple[list[str], bool]:
    return list(row.pointwise), row.source.weights is None


@dataclass(frozen=True)
class _Lines:
    """Made as they are read: there may be many millions."""

    estimate: Estimate
    rows: Sequence[Row]
    focus: Focus

    def __len__(self) -> int:
        return sum(row.source.case_count for row in self.rows)

    def __iter__(self) -> Iterator[Sequence[Cell]]:
        for row in self.rows:
            listing, lead = CaseListing(row), row_cells(self.estimate, row)
            order, columns = listing.order(self.focus), [listing.named(key) for key in listing.columns]
            for start in range(0, len(order), LINES_AT_ONCE):
                checkpoint()
                cells = (values[order[start : start + LINES_AT_ONCE]].tolist() for values in columns)
                yield from ([*lead, *line] for line in zip(*cells, strict=True))


def cases_frame(estimate: Estimate) -> "pandas.DataFrame":
    """By learner, then by swept value, then in the table's own order."""
    import pandas

    parts, labels = [], {}
    for row in estimate.rows:
        listing, cases = CaseListing(row), row.source
        order = listing.order(Focus(sort_by="row", sort_up=True))
        columns: dict[str, Any] = {key: values[order] for key, values in listing.columns.items()}
        if cases not in labels:
            labels[cases] = _as_given(columns["label"], str(_understood(cases, "labels")))
        columns["label"] = labels[cases]
        for key in ("observed", "average_model") if cases.class_names else ():
            classes = np.array([*_class_values(cases), None], object)
            columns[key] = classes[np.nan_to_num(columns[key], nan=-1).astype(int)]
        swept = {axis.key: axis.value_at(row.position) for axis in estimate.axes} or {"sweep_value": None}
        parts.append(pandas.DataFrame({"learner": row.learner, **swept, **columns}))
    frame = pandas.concat(parts, ignore_index=True).infer_objects()
    frame.attrs["warnings"] = warnings_of(estimate)
    return frame


def _understood(cases: Cases, key: str) -> str | int:
    return cases.table.row_labels.understood.get(key, "") if cases.table and cases.table.row_labels else ""


def _as_given(labels: Array, kind: str) -> "pandas.Series":
    """A frame's dates, periods and tuples were kept as text."""
    import pandas

    texts = pandas.Series(labels, dtype=object)
    try:
        if kind == "json":
            return pandas.Series([_with_tuples(json.loads(text)) for text in labels], dtype=object)
        if kind.startswith("datetime64"):
            return pandas.to_datetime(texts, format="ISO8601", utc="," in kind).astype(kind)
        return texts.astype(kind) if kind.startswith("period") else texts
    except (TypeError, ValueError):  # a time zone that has no name, say: the text still names the row
        return texts


def _with_tuples(value: object) -> object:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _class_values(cases: Cases) -> Sequence[object]:
    """The classes in the type that the user gave them."""
    names, kind = cases.class_names, _understood(cases, "classes")
    if kind == "boolean":
        return [name == "True" for name in names]
    if kind in ("integer", "floating", "mixed-integer-float"):
        return [int(name) if kind == "integer" else float(name) for name in names]
    labels = cases.shape.labels if isinstance(cases, Source) and cases.table and not kind else None
    return labels.values if labels else names
