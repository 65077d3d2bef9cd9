"""How panels share their axes, and where curves carry their labels: the same on screen and in files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bvdesk.figures.marks import Axis, Figure, Line, Map, Mark, Panel, Rule, Text, shortened

LABELS_SHARE = 0.27  # of a panel's width, at most, goes to the labels of its curves
LONGEST_LINE = 9  # letters of a label, beyond which it breaks


def joined(axes: Sequence[Axis]) -> Axis:
    """The first, widened to hold them all."""
    return replace(axes[0], low=min(axis.low for axis in axes), high=max(axis.high for axis in axes))


def is_same_quantity(one: Axis, other: Axis) -> bool:
    return (one.label, one.log, one.ticks, one.is_date) == (
        other.label,
        other.log,
        other.ticks,
        other.is_date,
    )


def with_common_ranges(figure: Figure) -> Figure:
    """Panels that show the same two quantities get the same ranges. A map fills its own."""
    panels = []
    for panel in figure.panels:
        alike = [
            other
            for other in figure.panels
            if is_same_quantity(panel.x, other.x) and is_same_quantity(panel.y, other.y)
        ]
        if len(alike) > 1 and not any(isinstance(mark, Map) for mark in panel.marks):
            x, y = joined([other.x for other in alike]), joined([other.y for other in alike])
            panel = replace(panel, x=x, y=y)
        panels.append(panel)
    return replace(figure, panels=panels)


def cards_of(figure: Figure) -> list[Figure]:
    """Its parts that stand alone on screen. Neighbours that show the same quantities stay together."""
    if figure.per_row or len(figure.panels) < 2:
        return [figure]
    groups: list[list[Panel]] = []
    for panel in figure.panels:
        last = groups[-1][-1] if groups else None
        if last and (
            panel.is_key or (is_same_quantity(panel.x, last.x) and is_same_quantity(panel.y, last.y))
        ):
            groups[-1].append(panel)
        else:
            groups.append([panel])
    return [replace(figure, panels=panels) for panels in groups]


def without_repeats(figure: Figure) -> list[Panel]:
    """Its panels, with an axis left unwritten where the panel to the left, or below, has the same."""
    panels, columns, found = figure.panels, figure.columns, []
    for place, panel in enumerate(panels):
        if place % columns and panels[place - 1].y == panel.y:
            panel = replace(panel, y=replace(panel.y, is_repeated=True))
        if place + columns < len(panels) and panels[place + columns].x == panel.x:
            panel = replace(panel, x=replace(panel.x, is_repeated=True))
        found.append(panel)
    return found


def with_room_for_texts(panel: Panel, width: float, size_of: Callable[[str], float]) -> Panel:
    """A list of bars that is `width` wide, its axis lengthened until the texts that follow them fit."""
    if panel.y.label or panel.x.ticks or not panel.y.ticks:
        return panel
    shares = [
        float(panel.x.share(mark.x)) / max(0.25, 1 - size_of(mark.text) / max(width, 1))
        for mark in panel.marks
        if isinstance(mark, Text) and mark.anchor[0] == 0
    ]
    stretch = max([1.0, *filter(np.isfinite, shares)])
    return (
        replace(panel, x=replace(panel.x, high=panel.x.low + stretch * (panel.x.high - panel.x.low)))
        if stretch > 1
        else panel
    )


class EndLabel(NamedTuple):
    """A curve's label, to the right of its plot."""

    mark: Line | Rule
    lines: tuple[str, ...]
    level: float  # where the curve ends, from 0 at the bottom of the plot to 1 at its top


def end_labels(panel: Panel) -> list[EndLabel]:
    """For each single curve that runs to the right edge, from the lowest up."""
    if panel.is_square or any(isinstance(mark, Map) for mark in panel.marks):
        return []
    labels = [
        EndLabel(mark, _broken(mark.label), min(max(float(panel.y.share(end)), 0.0), 1.0))
        for mark in panel.legend
        if isinstance(mark, Line | Rule) and (end := _end(mark, panel.x)) is not None
    ]
    return sorted(labels, key=lambda label: label.level)


def _end(mark: Line | Rule, axis: Axis) -> float | None:
    if isinstance(mark, Rule):
        return None if mark.vertical else mark.at
    if len(mark.x) < 2 or not axis.share(mark.x[-1]) >= 0.85 or not (mark.x[1:] >= mark.x[:-1]).all():
        return None
    end = float(np.interp(axis.high, mark.x, mark.y))
    return end if np.isfinite(end) else None


def _broken(label: str) -> tuple[str, ...]:
    """On two lines that are as even as may be, unless it is short."""
    words = shortened(label, 44).split()
    if len(label) <= LONGEST_LINE or len(words) < 2:
        return (" ".join(words),)
    cuts = ((" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words)))
    return min(cuts, key=lambda lines: max(map(len, lines)))


def label_levels(labels: Sequence[EndLabel], line: float) -> list[float] | None:
    """The levels nearest to their curves at which no two overlap. None if they do not fit.

    `line` is the height of a line of text, as a share of the plot's. Labels that would touch form a block,
    which is centred on their curves: the pooling of adjacent violators.
    """
    heights = [line * (len(label.lines) + 0.15) for label in labels]
    if (room := 1 - sum(heights)) < 0:
        return None
    stacked = [top - height / 2 for top, height in zip(accumulate(heights), heights, strict=True)]
    blocks: list[list[float]] = []
    for label, level in zip(labels, stacked, strict=True):
        blocks.append([label.level - level])
        while len(blocks) > 1 and sum(blocks[-2]) / len(blocks[-2]) > sum(blocks[-1]) / len(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    lifts = [sum(block) / len(block) for block in blocks for _ in block]
    return [level + min(max(lift, 0), room) for level, lift in zip(stacked, lifts, strict=True)]


def left_for_legend(panel: Panel, labels: Sequence[EndLabel]) -> list[Mark]:
    return [mark for mark in panel.legend if all(mark is not label.mark for label in labels)]
