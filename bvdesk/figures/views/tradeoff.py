"""The terms over the sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary, ref

import numpy as np

from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.figures.headlines import about_sweep
from bvdesk.figures.marks import (
    Axis,
    Band,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    categories,
    from_zero,
    span,
)
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene, swept_name, swept_title, value_text
from bvdesk.figures.views.base import View
from bvdesk.figures.views.sampling import sampling_law
from bvdesk.figures.wording import number
from bvdesk.learning_set import Array
from bvdesk.parameters import is_infinite

ROOM = 8  # a linear axis reaches at least so many times the least error before values leave it
LOG_SCALE_RATIO = 60  # errors further apart than this get a logarithmic axis, unless a few alone are
LOG_DECADES_BELOW, LOG_DECADES_ABOVE = 3, 7  # around the least error
_latest: WeakKeyDictionary[Estimate, tuple[object, Panel]] = WeakKeyDictionary()


def has_sweep(estimate: Estimate) -> bool:
    return estimate.sweep is not None


def is_curve(estimate: Estimate) -> bool:
    """Whether the sweep's values have an order, so that lines between them mean something."""
    sweep = estimate.sweep
    return sweep is not None and not all(isinstance(value, str | bool) for value in sweep.values)


def tradeoff(scene: Scene) -> Figure:
    return Figure([tradeoff_panel(scene)])


def tradeoff_panel(scene: Scene) -> Panel:
    """The latest is remembered: it stays the same while points are dragged beside it."""
    key = scene.focus, scene.pinned and ref(scene.pinned)
    known = _latest.get(scene.estimate)
    if known is None or known[0] != key:
        known = _latest[scene.estimate] = key, _panel(scene)
    return known[1]


def _panel(scene: Scene) -> Panel:
    assert scene.estimate.sweep is not None
    rows = scene.swept_rows
    x, x_axis = abscissae(scene)
    order = np.argsort(x, kind="stable")
    curves = _Curves(scene, x[order], [rows[place] for place in order])
    marks = [
        *curves.others(order),
        *curves.pinned(x_axis),
        *curves.own(),
        *curves.closed_form(),
        *curves.minimum(),
    ]
    y_axis = curves.y_axis(marks)
    # Where the error is off the scale, its interval would flood the plot.
    is_off = np.array([row.terms["error"].value > y_axis.high for row in curves.rows]) & (
        curves.measure == "terms"
    )
    marks = [
        replace(one, low=np.where(is_off, np.nan, one.low)) if isinstance(one, Band) else one for one in marks
    ]
    cursor = float(x[scene.position.along or 0])
    controls = "learner", "measure", "scale"
    return Panel(
        scene.name_of(rows[0], rows[0].position.line),
        x_axis,
        y_axis,
        marks,
        "sweep",
        x,
        cursor,
        controls,
        headline=about_sweep(scene, curves.rows, swept_name(scene.estimate, scene.estimate.sweep)),
    )


def abscissae(scene: Scene) -> tuple[Array, Axis]:
    """Where each value of the sweep's first parameter lies on its axis."""
    sweep = scene.estimate.sweep
    assert sweep is not None
    values, title = sweep.values, swept_title(scene.estimate, sweep)
    is_numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    if (
        is_numeric
        and not any(map(is_infinite, values))
        and len(set(values)) >= len({value_text(value, sweep) for value in values})
    ):
        x = np.array(values, float)
        steps = np.diff(sorted(set(x)))
        is_stretched = len(steps) > 1 and steps[-1] > 4 * steps[0]
        if x.min() > 0 or not is_stretched or steps[-1] < 30 * steps[0]:
            axis = span(
                title, x, margin=0.03, log=bool(is_stretched and x.min() > 0 and x.max() > 15 * x.min())
            )
            if (
                len(x) <= 12
                and (axis.log or (x == np.round(x)).all())
                and not (is_stretched and not axis.log)
            ):
                axis = replace(axis, ticks=[(float(value), number(value)) for value in x])
            return x, axis
    return np.arange(len(values), dtype=float), categories(
        title, [value_text(value, sweep) for value in values], most=12
    )


class _Curves:
    def __init__(self, scene: Scene, x: Array, rows: list[Row]) -> None:
        self.scene, self.x, self.rows = scene, x, rows
        has_noise = all("noise" in row.terms for row in rows)
        self.measure = scene.focus.measure
        if (self.measure == "without_noise" and not has_noise) or (
            self.measure == "rms" and not scene.estimate.loss.root_title
        ):
            self.measure = "terms"
        parts = rows[0].parts if has_noise else ("bias2_plus_noise", "variance")
        training = ("train_error",) * all("train_error" in row.terms for row in rows)  # weights leave none
        self.terms = {
            "terms": (*parts, *training, "error"),
            "without_noise": ("bias2", "variance", "error"),
            "rms": (*training, "error"),
        }[self.measure]
        if self.measure == "terms" and all("diversity" in row.terms for row in rows):
            self.terms = (*parts, "diversity", "member_error", "error")

    def _values(self, rows: Sequence[Row], term: str) -> Array:
        """(3, rows): the value, and the interval's low and high ends."""
        ends = np.array([(one.value, one.low, one.high) for one in (row.terms[term] for row in rows)]).T
        if self.measure == "without_noise" and term == "error":
            excess = [
                row.minus(row, "error", "noise") if "noise" in row.terms else row.terms[term] for row in rows
            ]
            ends = np.array([(one.value, one.low, one.high) for one in excess]).T
        is_signed = term in ("variance", "noise_part") and self.scene.estimate.decomposition.is_signed
        ends = ends if is_signed else np.maximum(ends, 0)
        return np.sqrt(ends) if self.measure == "rms" else ends

    def _label(self, term: str) -> str:
        if self.measure == "rms":
            return "test" if term == "error" else "training"
        return (
            "error above noise"
            if (self.measure, term) == ("without_noise", "error")
            else self.scene.title_of(term)
        )

    def own(self) -> Iterator[Mark]:
        for term in self.terms:
            value, low, high = self._values(self.rows, term)
            if np.isnan(value).all():
                continue
            yield Band(self.x, low, high, colour=term, opacity=0.13)
            width = 2.6 if term == "error" else 2.0
            yield Line(
                self.x,
                value,
                width,
                "dashed" if term == "train_error" else "solid",
                colour=term,
                label=self._label(term),
            )
            if len(self.x) <= 15:
                yield Points(self.x, value, size=5, colour=term)

    def others(self, order: Array) -> Iterator[Mark]:
        estimate = self.scene.estimate
        for index in range(len(estimate.by_learner)):
            rows = estimate.rows_of(index, self.scene.position.line)
            if index != self.rows[0].learner_index:
                error = self._values(rows, "error")[0]
                y = error[order] if rows[0].position.along is not None else np.full(len(self.x), error[0])
                yield Line(self.x, y, 2.6, "dashed", colour=series(index), label=f"{rows[0].learner}: error")

    def pinned(self, axis: Axis) -> Iterator[Mark]:
        pinned, sweep = self.scene.pinned_scene, self.scene.estimate.sweep
        if pinned is None:
            return
        row, their_sweep, is_comparable = pinned.row, pinned.estimate.sweep, False
        if sweep and their_sweep and row.position.along is not None:
            x, own_axis = abscissae(pinned)
            is_numbered = all(
                isinstance(value, int | float) for value in (*sweep.values, *their_sweep.values)
            )
            is_comparable = own_axis == axis or (
                is_numbered and own_axis.label == axis.label and x[-1] == their_sweep.values[-1]
            )
        if not is_comparable:
            level = float(self._values([row], "error")[0, 0])
            yield Rule(level, vertical=False, colour="muted", label=f"pinned: {row.learner}")
            return
        rows = pinned.swept_rows
        order = np.argsort(x, kind="stable")
        for term in self.terms:
            if term != "train_error" and all(term in one.terms for one in rows):
                label = "pinned" if term == "error" else ""
                yield Line(
                    x[order],
                    self._values(rows, term)[0][order],
                    1.5,
                    "dotted",
                    colour=term,
                    label=label,
                    opacity=0.7,
                )

    def closed_form(self) -> Iterator[Mark]:
        laws = [law for row in self.rows if (law := sampling_law(row))]
        if len(laws) < len(self.rows) or self.measure == "rms":
            return
        bias2 = np.array(
            [(law.mean - row.source.truth[0, 0]) ** 2 for law, row in zip(laws, self.rows, strict=True)]
        )
        variance = np.array([law.variance for law in laws])
        noise = np.array([row.terms["noise"].value for row in self.rows]) * (self.measure == "terms")
        for values in (bias2, variance, bias2 + variance + noise):
            yield Points(self.x, values, "ring", 8, colour="bayes", label="closed form")

    def minimum(self) -> Iterator[Mark]:
        best = least_error(self.rows)
        sweep = self.scene.estimate.sweep
        # The least noise or the most data is nobody's choice.
        if best is not None and len(self.rows) > 1 and sweep is not None and sweep.varies_learners:
            place = [self.rows.index(best)]
            label = f"least error, at {value_text(best.sweep_value, sweep)}"
            yield Points(self.x[place], self._values([best], "error")[0], "ring", 15, label=label)

    def y_axis(self, marks: Sequence[Mark]) -> Axis:
        loss = self.scene.estimate.loss
        title = loss.root_title if self.measure == "rms" else loss.title
        heights = [mark.y for mark in marks if isinstance(mark, Line | Points)]
        heights += [np.array([mark.at]) for mark in marks if isinstance(mark, Rule)]
        errors = self._values(self.rows, "error")[0]
        errors = errors[np.isfinite(errors)]
        is_zero = errors <= 1e-5 * np.sort(errors)[len(errors) // 2 :][:1]  # as with no noise
        errors = errors[~is_zero]
        if not errors.size:
            return from_zero(title, *heights)
        scale, least, ceiling = self.scene.focus.scale, errors.min(), self._ceiling(errors)
        is_spread = (
            np.mean(errors > ceiling) > 0.5 or errors[errors <= ceiling].max() > LOG_SCALE_RATIO * least
        )
        if scale == "log" or (
            scale == "auto" and is_spread and not is_zero.any() and errors.max() > LOG_SCALE_RATIO * least
        ):
            ends = least / 10**LOG_DECADES_BELOW, least * 10**LOG_DECADES_ABOVE
            return span(title, *(np.clip(values, *ends) for values in heights), margin=0.04, log=True)
        middle = np.sort(errors)[len(errors) // 2]
        # Half of them stay, at the least; and all do if they rise steadily from next to nothing.
        ceiling = max(ceiling, 1.25 * (errors.max() if errors.max() < 5 * middle else middle))
        return from_zero(title, *(np.minimum(values, ceiling) for values in heights))

    def _ceiling(self, errors: Array) -> float:
        """High enough for all that bias does. A variance that blows up must not flatten the trade-off."""
        is_biased = np.array(
            [row.terms["variance"].value < 0.5 * row.terms["error"].value for row in self.rows]
        )
        all_errors = self._values(self.rows, "error")[:2]
        biased = all_errors[0][is_biased & (all_errors[1] > 0)]
        ceiling = max(ROOM * errors.min(), 1.25 * biased.max(initial=0.0))
        return float(ceiling if errors.max() > 2 * ceiling else max(2 * ceiling, errors.max()))


TRADEOFF = View("tradeoff", "Trade-off", "Terms", tradeoff, has_sweep)
