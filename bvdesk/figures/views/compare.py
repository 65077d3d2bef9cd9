"""Stacked bars: the terms of each learner, or the sources of its variance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bvdesk.decomposition.intervals import Interval
from bvdesk.decomposition.term_names import DATA_SOURCES, RANDOMNESS_SOURCES, TERM_TITLES, TREE_SOURCES
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.headlines import about_learners, about_parts
from bvdesk.figures.marks import Axis, Boxes, Figure, Line, Mark, Panel, Text, categories, from_zero
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.wording import number, with_interval

MOST_BARS = 12  # a longer sweep shows each learner at the cursor only


@dataclass(frozen=True)
class Stack:
    """One stacked bar: its parts by term, and their total."""

    name: str
    parts: dict[str, float]
    total: Interval | None = None
    remark: str = ""


def compared_rows(scene: Scene) -> list[Row]:
    return list(scene.estimate.rows) if len(scene.estimate.rows) <= MOST_BARS else scene.rows


def compare(scene: Scene) -> Figure:
    return Figure([compare_panel(scene)])


def compare_panel(scene: Scene) -> Panel:
    rows = compared_rows(scene)
    names = _names(scene, rows)
    stacks = [_error_stack(name, row) for name, row in zip(names, rows, strict=True)]
    if pinned := scene.pinned_scene:
        stacks += [_error_stack(f"pinned: {pinned.name_of(row)}", row) for row in pinned.rows[:MOST_BARS]]
    title = (
        rows[0].learner
        if len(scene.estimate.by_learner) == 1 and len(rows) > 1
        else "Error, with its 95% interval"
    )
    return replace(
        stacked_panel(scene, title, stacks),
        picks="row",
        stops=-np.arange(len(rows), dtype=float),
        headline=about_learners(scene, rows, names),
    )


def _names(scene: Scene, rows: Sequence[Row]) -> list[str]:
    if len(scene.estimate.by_learner) > 1 or len(rows) == 1:
        return [scene.name_of(row) for row in rows]
    return [scene.name_of(row).removeprefix(f"{row.learner}, ") for row in rows]


def _error_stack(name: str, row: Row) -> Stack:
    parts = {term: row.terms[term].value for term in row.parts}
    if not np.isfinite(error := row.terms["error"].value):
        return Stack(name, {}, remark="every fit failed" if row.failed else "not fitted yet")
    if not np.isfinite(sum(parts.values())):  # too few sets to split it
        return Stack(name, {"error": error}, row.terms["error"])
    if "helpful_variance" in row.terms:
        del parts["variance"]
        parts["harmful_variance"] = row.terms["harmful_variance"].value
        parts["helpful_variance"] = -row.terms["helpful_variance"].value
    if "diversity" in row.terms:  # the bar goes on past the error, and ends at the members' error
        parts["diversity"] = row.terms["diversity"].value
        return Stack(name, parts, row.terms["error"], f"members {number(row.terms['member_error'].value)}")
    return Stack(name, parts, row.terms["error"])


def has_sources(estimate: Estimate) -> bool:
    return estimate.experiment.variance_sources


def sources(scene: Scene) -> Figure:
    panels = [
        _sources_panel(
            scene, "Where the variance comes from", "variance", (*RANDOMNESS_SOURCES, *TREE_SOURCES)
        )
    ]
    if any(
        np.isfinite(row.terms[DATA_SOURCES[0]].value) for row in scene.rows if DATA_SOURCES[0] in row.terms
    ):
        panels.append(
            _sources_panel(
                scene,
                "The labels' noise, or where the inputs fell",
                "variance, by labels and inputs",
                (*DATA_SOURCES, "variance_own"),
            )
        )
    owner = scene.estimate.loss.disagreement_term.rpartition(".")[0]
    return Figure(
        panels,
        f"This is the {scene.estimate.loss.decomposition(owner, True).title} variance." if owner else "",
    )


def _sources_panel(scene: Scene, title: str, axis: str, terms: Sequence[str]) -> Panel:
    rows, stacks, tells_share = compared_rows(scene), [], DATA_SOURCES[0] not in terms
    for name, row in zip(_names(scene, rows), rows, strict=True):
        parts = {term: row.terms[term].value for term in terms if term in row.terms}
        error = row.terms["error"].value
        remark = f"{sum(parts.values()) / error:.0%} of the error" if error > 0 and tells_share else ""
        stacks.append(Stack(name, parts, remark=remark))
    panel = stacked_panel(scene, title, stacks)
    own = stacks[rows.index(scene.row)] if scene.row in rows else stacks[0]
    whose, parts = f"of {own.name} " * (len(rows) > 1), own.parts
    if not tells_share and "variance_own" in parts:  # the first panel has ranked that
        whose, parts = whose + "from the data ", {term: parts[term] for term in DATA_SOURCES}
    headline = about_parts(scene, parts, f"of the variance {whose}comes")
    return replace(panel, x=replace(panel.x, label=axis), headline=headline)


def stacked_panel(scene: Scene, title: str, stacks: Sequence[Stack]) -> Panel:
    """A negative part runs back from the end of the others, as a thinner bar."""
    y = -np.arange(len(stacks), dtype=float)
    ends, reach = np.zeros(len(stacks)), np.zeros(len(stacks))
    marks: list[Mark] = []
    for term in (term for term in TERM_TITLES if any(term in stack.parts for stack in stacks)):
        values = np.nan_to_num([stack.parts.get(term, 0.0) for stack in stacks])
        if term == "noise" and not values.any():
            continue
        lengths = np.maximum(values, 0) if term.startswith("bias2") else values
        half = np.where(lengths < 0, 0.16, 0.32)
        left, right = np.minimum(ends, ends + lengths), np.maximum(ends, ends + lengths)
        marks.append(Boxes(left, right, y - half, y + half, values, colour=term, label=scene.title_of(term)))
        ends = ends + lengths
        reach = np.maximum(reach, ends)
    # One wild interval must not squeeze every bar.
    highs = np.fmin([stack.total.high if stack.total else 0.0 for stack in stacks], 1.5 * reach.max())
    reach = np.maximum(
        reach, np.where([bool(stack.total and np.isfinite(stack.total.high)) for stack in stacks], highs, 0)
    )
    lefts = [mark.left for mark in marks if isinstance(mark, Boxes)]
    x_axis = from_zero(scene.estimate.loss.title, 1.4 * reach, [float(not reach.any())], *lefts, margin=0.02)
    for level, stack, end in zip(y, stacks, reach, strict=True):
        if not stack.parts:  # an empty bar would look like the least error
            marks += [
                _outline(level, x_axis),
                Text(x_axis.high / 2, level, stack.remark or "not known", colour="muted"),
            ]
            continue
        text = with_interval(stack.total) if stack.total else number(sum(stack.parts.values()))
        marks.append(
            Text(float(end), level, f"  {text}" + f", {stack.remark}" * bool(stack.remark), anchor=(0, 0.5))
        )
        if stack.total:
            marks.append(_whisker(stack.total, level, x_axis, end))
    y_axis = categories("", [stack.name for stack in stacks], downwards=True)
    spare = max(0, 4 - len(stacks)) / 2  # so that one or two bars are not huge
    return Panel(title, x_axis, replace(y_axis, low=y_axis.low - spare, high=y_axis.high + spare), marks)


def _outline(level: float, axis: Axis) -> Line:
    x, y = np.array([0, 1, 1, 0, 0]) * 0.98 * axis.high, level + 0.32 * np.array([-1, -1, 1, 1, -1])
    return Line(x, y, 1.2, "dashed", colour="faint")


def _whisker(interval: Interval, level: float, axis: Axis, limit: float) -> Line:
    """Cut at the start of the axis and at `limit`. A cut end is an arrowhead, and a true end a cap."""
    low, high = np.clip([interval.low, interval.high], axis.low, limit)
    barb = 0.02 * (axis.high - axis.low)
    rounding = 1e-6 * barb
    low_barb = low + barb * (interval.low < low - rounding)
    high_barb = high - barb * (interval.high > high + rounding)
    x = np.array([low_barb, low, low_barb, np.nan, low, high, np.nan, high_barb, high, high_barb])
    return Line(x, level + np.array([-0.1, 0, 0.1, np.nan, 0, 0, np.nan, -0.1, 0, 0.1]), 1.5)


COMPARE = View("compare", "Compare", "Terms", compare)
SOURCES = View("sources", "Sources", "Terms", sources, has_sources)
