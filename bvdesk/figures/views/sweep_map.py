"""One term over two swept parameters, with the ridge of least error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.engine.sweep import Position, Sweep, SweptParameter
from bvdesk.figures.headlines import WAITING, setting_of
from bvdesk.figures.marks import Axis, Figure, Line, Map, Mark, Panel, Points, heeding, shortened, span
from bvdesk.figures.scene import Scene, swept_title, value_text
from bvdesk.figures.ticks import ticks_of
from bvdesk.figures.views.base import View
from bvdesk.figures.views.fits import fits_panel, has_fits, of_fits
from bvdesk.figures.wording import with_interval
from bvdesk.learning_set import Array

PALEST, STRONGEST = 0.06, 0.95
NEARLY_ALL = 0.9
ABOVE_MEDIAN = 10  # the scale ends at so many times the median, so that a blow-up does not bleach the rest
LOG_RATIO = 4  # a scale whose ends are further apart than this is logarithmic


def has_map(estimate: Estimate) -> bool:
    return estimate.sweep is not None and estimate.sweep.across is not None


def mapped_terms(row: Row) -> dict[str, str]:
    """The terms on offer, by their value of `Focus.term`."""
    bias = "bias2" if "bias2" in row.parts else "bias2_plus_noise"
    terms = {"error": "error", "bias2": bias, "variance": "variance", "train_error": "train_error"}
    return {key: term for key, term in terms.items() if term in row.terms}


def cell_focus(scene: Scene, cell: int) -> dict[str, int]:
    """The change of focus that a click on one of the map's stops asks for."""
    assert scene.estimate.sweep is not None
    across, along = divmod(cell, len(scene.estimate.sweep.values))
    return {"across_index": across, "sweep_index": along}


def sweep_map(scene: Scene) -> Figure:
    estimate, sweep = scene.estimate, scene.estimate.sweep
    assert sweep is not None and sweep.across is not None
    terms = mapped_terms(scene.row)
    term = terms.get(scene.focus.term, "error")
    (columns, x_axis), (lines, y_axis) = _cells(estimate, sweep), _cells(estimate, sweep.across)
    # A learner that one of the parameters leaves alone has one row for a whole line of cells.
    own = {row.position: row for row in estimate.rows_of(scene.learner_index)}
    rows = [
        [own[Position(across, along).shared_with(scene.row.position)] for across in lines]
        for along in columns
    ]

    def grid(name: str) -> Array:
        return np.array([[row.terms[name].value for row in column] for column in rows])

    values, scale = grid(term), _scale(estimate.loss.title, grid(term))
    strengths = (PALEST + (STRONGEST - PALEST) * np.clip(scale.share(values), 0, 1))[..., None]
    colours: tuple[str, ...] = (term,)
    marks: list[Mark] = []
    if term == "error":
        colours, is_variable = (terms["bias2"], "variance"), grid("variance") > grid(terms["bias2"])
        layers = [~is_variable, is_variable]
        if "noise" in scene.row.terms and (is_noise := grid("noise") > NEARLY_ALL * values).any():
            colours, layers = (*colours, "noise"), [*(layer & ~is_noise for layer in layers), is_noise]
        strengths = strengths * np.stack(layers, axis=2)
        marks += [
            Points(np.empty(0), np.empty(0), "square", 11, colour=one, label=_cause(scene, one))
            for one in colours
        ]
    marks.append(Map(strengths, colours, values))
    if (unknown := np.argwhere(~np.isfinite(values))).size:
        marks.append(Points(unknown[:, 0], unknown[:, 1], "ring", 9, colour="muted", label="no estimate"))
    marks += _ridge(sweep, scene.row, grid("error"))
    x, y = columns.index(scene.position.along or 0), lines.index(scene.position.across or 0)
    corners = 0.47 * np.array([-1, 1, 1, -1, -1])
    marks.append(Line(x + corners, y + corners[[0, 0, 1, 1, 0]], 2.2))
    stops = np.array([(across, up) for up in np.argsort(lines) for across in np.argsort(columns)], float)
    best = least_error(estimate.by_learner[scene.learner_index])
    title = (
        f"{scene.row.learner}: {scene.title_of(term)}, {with_interval(scene.row.terms[term])} in the frame"
    )
    panels = [
        Panel(
            title,
            x_axis,
            y_axis,
            marks,
            "cell",
            stops,
            controls=("learner", "term"),
            weight=3,
            headline=f"The error is least at {setting_of(scene, best)}" if best else WAITING,
        ),
        _key(scale, colours, bool(np.any(values > scale.high))),
    ]
    if has_fits(estimate):
        figure = of_fits(scene, [heeding(fits_panel(scene, scene.row), "learner"), *panels])
    else:
        figure = Figure(panels)
    return replace(figure, hint="Click a cell to move the cursor there.")


def _cause(scene: Scene, term: str) -> str:
    return f"over {NEARLY_ALL:.0%} noise" if term == "noise" else f"more {scene.title_of(term)}"


def _cells(estimate: Estimate, swept: SweptParameter) -> tuple[list[int], Axis]:
    """The indices of a parameter's values in the order that they are drawn in, and their axis."""
    values, order = swept.values, list(range(len(swept.values)))
    if all(isinstance(value, int | float) for value in values):
        order = np.argsort(np.array(values), kind="stable").tolist()
    ticks = [(float(place), shortened(value_text(values[at], swept), 16)) for place, at in enumerate(order)]
    return order, Axis(swept_title(estimate, swept), -0.5, len(order) - 0.5, ticks=ticks)


def _scale(label: str, values: Array) -> Axis:
    known = np.sort(values[np.isfinite(values)])
    if not known.size or known[-1] <= 0:
        return span(label, known, margin=0)
    low, high = known[0], min(known[-1], ABOVE_MEDIAN * known[known > 0][(known > 0).sum() // 2])
    if high > LOG_RATIO * low > -high / 10:  # an estimate of a term that is nearly 0 may fall just below it
        return Axis(label, float(max(low, high / 1000)), float(high), log=True)
    return span(label, [low, high], margin=0)


def _key(scale: Axis, colours: Sequence[str], is_exceeded: bool) -> Panel:
    ramp = np.linspace(PALEST, STRONGEST, 64)
    strengths = np.eye(len(colours))[:, None, :] * ramp[None, :, None]
    ticks = [(float(scale.share(at)), text) for at, text in ticks_of(scale, 6)]
    label = scale.label + " (top: or more)" * is_exceeded
    axes = Axis("", 0, 1, ticks=()), Axis(label, 0, 1, ticks=ticks)
    return Panel("", *axes, [Map(strengths, tuple(colours))], weight=0.09 * len(colours), is_key=True)


def _ridge(sweep: Sweep, row: Row, errors: Array) -> Iterator[Mark]:
    """The learner's best setting, at each value of the other parameter. More data is nobody's choice."""
    assert sweep.across is not None
    is_upright = sweep.varies_learners and row.position.along is not None
    if not (is_upright or (sweep.across.varies_learners and row.position.across is not None)):
        return
    errors = np.nan_to_num(errors.T if is_upright else errors, nan=np.inf, posinf=np.inf)
    each = np.arange(len(errors), dtype=float)
    best = np.where(np.isfinite(errors.min(axis=1)), errors.argmin(axis=1), np.nan)
    x, y = (best, each) if is_upright else (each, best)
    yield Line(x, y, 2.2)
    yield Points(x, y, size=9, label="least error in each " + ("row" if is_upright else "column"))


MAP = View("map", "Map", "Terms", sweep_map, has_map)
