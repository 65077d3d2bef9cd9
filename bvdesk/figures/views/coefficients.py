"""The weights of linear models: one model's as bars, a few in a table, or many as paths over a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Row
from bvdesk.figures.marks import (
    Axis,
    Boxes,
    Line,
    Map,
    Mark,
    Panel,
    Table,
    Text,
    categories,
    columns,
    many_lines,
    shortened,
    span,
)
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene, swept_title, value_text
from bvdesk.figures.views.tradeoff import abscissae
from bvdesk.figures.wording import number
from bvdesk.learners.explanations import Coefficients
from bvdesk.learning_set import Array

MOST_LABELLED = 14
MOST_COLUMNS = 5
MOST_LINES = 26
NAMED_PATHS = 6


def _written(value: float) -> str:
    return f"{value:,.2f}".replace("-", "−") if 0.005 <= abs(value) < 1e9 else number(value, 2)


def _on_axis(values: Array, margin: float, title: str) -> tuple[Array, Axis]:
    """Coefficients that explode span many powers of ten, in both directions."""
    if not np.abs(values).max() > 100:
        return values, span(title, [0], values, margin=margin)
    lengths = np.sign(values) * np.log10(1 + np.abs(values))
    axis = span(f"{title}, on a logarithmic scale", [0], lengths, margin=margin)
    step = max(1, round((axis.high - axis.low) / 6))
    powers = [power for power in range(int(axis.low), int(axis.high) + 1) if power % step == 0]
    return lengths, replace(
        axis, ticks=[(float(one), number(np.sign(one) * 10.0 ** abs(one), 1)) for one in powers]
    )


def bars_panel(title: str, coefficients: Coefficients, row: Row) -> Panel:
    values = coefficients.values
    terms, outputs = values.shape
    lengths, axis = _on_axis(values, 0.25 if terms <= MOST_LABELLED else 0.08, coefficients.axes[1])
    places, marks = np.arange(terms, dtype=float), list[Mark]()
    if outputs == 1 and terms <= MOST_LABELLED:
        left, right = np.minimum(lengths[:, 0], 0), np.maximum(lengths[:, 0], 0)
        marks.append(
            Boxes(left, right, -places - 0.33, -places + 0.33, values[:, 0], colour=series(0), opacity=0.7)
        )
        # Across the zero from its bar, a number has room however narrow the panel is.
        for place, value in zip(places, values[:, 0], strict=True):
            marks.append(Text(0, -place, f" {_written(value)} ", anchor=(float(value >= 0), 0.5)))
        reach = 0.5 * (axis.high - axis.low)
        axis = replace(axis, low=min(axis.low, -0.6 * reach), high=max(axis.high, 0.6 * reach))
        return Panel(title, axis, categories("", coefficients.names, downwards=True), marks)
    for output in range(outputs):
        x = places + 0.8 * ((output + 0.5) / outputs - 0.5)
        name = row.source.class_names[output] if outputs > 1 else ""
        bars = columns(x, lengths[:, output], 0.8 / outputs, series(output), name)
        marks.append(replace(bars, values=values[:, output]))
    return Panel(title, categories(coefficients.axes[0], coefficients.names, most=8), axis, marks)


def table_panel(scene: Scene, models: Mapping[Row, Coefficients]) -> Panel | None:
    """A column for each model, shaded by the size of its weights. None if they have too many terms."""
    rows = _tabled(list(models), scene.row)
    longest_first = sorted((models[row].names for row in rows), key=len, reverse=True)
    names = list(dict.fromkeys(name for some in longest_first for name in some))
    if len(names) > MOST_LINES:
        return None
    by_name = [dict(zip(models[row].names, models[row].values[:, 0], strict=True)) for row in rows]
    sweep = scene.estimate.sweep if len({row.learner_index for row in rows}) == 1 else None
    headings = [value_text(row.sweep_value, sweep) if sweep else row.learner for row in rows]
    corner = swept_title(scene.estimate, sweep) if sweep else "term"
    cells = [[shortened(heading, 16) for heading in (corner, *headings)]]
    cells += [
        [shortened(name, 16), *(_written(one[name]) if name in one else "" for one in by_name)]
        for name in names
    ]

    sizes = np.log10(1 + np.abs([[one.get(name, 0.0) for name in names] for one in by_name]))
    shades = np.zeros((len(rows) + 1, len(cells), 1))
    shades[1:, 1:, 0] = 0.55 * sizes / max(3, sizes.max())
    left = (1 + rows.index(scene.row)) / (len(rows) + 1)
    right, below_headings = left + 1 / (len(rows) + 1) - 0.002, np.full(2, 1 - 1 / len(cells))
    marks = [
        Map(shades[:, ::-1], ("variance",)),
        Line(np.array([0.0, 1.0]), below_headings, 1.3, colour="muted"),
        Line(np.array([left, right, right, left, left]), np.array([0.003, 0.003, 0.997, 0.997, 0.003]), 1.5),
        Table(cells),
    ]
    owner = f"{scene.name_of(scene.row, scene.position.line)}: coefficients" if sweep else "Coefficients"
    bare = Axis("", 0, 1, ticks=())
    return Panel(f"{owner}, fitted to set {scene.set_number(scene.row) + 1}", bare, bare, marks)


def _tabled(rows: Sequence[Row], focused: Row) -> list[Row]:
    """Evenly spread, but for the one that gives way to the focused row."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), MOST_COLUMNS)).round().astype(int)
    places[np.abs(places - rows.index(focused)).argmin()] = rows.index(focused)
    return [rows[place] for place in places]


def paths_panel(scene: Scene, models: Mapping[Row, Coefficients]) -> Panel:
    """Of models with the same terms, along the sweep. The constant is left out."""
    stops, x_axis = abscissae(scene)
    rows = sorted(models, key=lambda row: stops[row.position.along or 0])
    x, names = stops[[row.position.along or 0 for row in rows]], models[scene.row].names[1:]
    paths, y_axis = _on_axis(
        np.array([models[row].values[1:, 0] for row in rows]).T, 0.05, models[rows[0]].axes[1]
    )
    # Those that stay large for longest, since without a penalty any may be large.
    order = np.argsort(-np.abs(paths).sum(axis=1), kind="stable")
    named, others = np.sort(order[:NAMED_PATHS]), order[NAMED_PATHS:]
    marks: list[Mark] = []
    if len(others):
        marks.append(
            Line(*many_lines(x, paths[others]), 1, colour="muted", opacity=0.6, label=f"{len(others):,} more")
        )
    # From the lowest up, so that the labels of paths that all end at 0 still come in their order.
    for place, term in sorted(enumerate(named), key=lambda pair: paths[pair[1]].sum()):
        marks.append(Line(x, paths[term], colour=series(place), label=names[term]))
    title = f"{scene.name_of(scene.row, scene.position.line)}: each coefficient's path"
    return Panel(title, x_axis, y_axis, marks, "sweep", stops, float(stops[scene.position.along or 0]))
