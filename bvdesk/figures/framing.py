"""What is done to any view's figure: locked or zoomed axes, marks for values off the scale, a lit term."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from bvdesk.errors import InputError
from bvdesk.figures.marks import Axis, Band, Figure, Line, Map, Mark, Panel, Points, Text
from bvdesk.parameters import Settings

FADED = 0.18
_PARTS = {"variance": ("harmful_variance", "helpful_variance"), "noise": ("noise_part",)}


class Frame(Settings):
    """The ranges of all the panels whose axes have these titles."""

    titles: tuple[str, str]
    x: tuple[float, float]
    y: tuple[float, float]
    log: tuple[bool, bool] = (False, False)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        for name, (low, high), log in zip("xy", (self.x, self.y), self.log, strict=True):
            if not low < high or (log and low <= 0):
                raise InputError("must rise, and on a log scale be above 0.", (name,))
        return self

    @classmethod
    def of(cls, x: Axis, y: Axis) -> Self:
        return cls(titles=(x.label, y.label), x=(x.low, x.high), y=(y.low, y.high), log=(x.log, y.log))

    def suits(self, panel: Panel) -> bool:
        return is_framed(panel) and self.titles == (panel.x.label, panel.y.label)


def is_framed(panel: Panel) -> bool:
    """Diagrams and lists of bars have no range to choose."""
    return bool(panel.x.label and panel.y.label)


def frames_of(figure: Figure) -> tuple[Frame, ...]:
    frames = (Frame.of(panel.x, panel.y) for panel in reversed(figure.panels) if is_framed(panel))
    return tuple({frame.titles: frame for frame in frames}.values())


def finished(figure: Figure, frames: Sequence[Frame], lit: str | None) -> Figure:
    panels = (_lit(_with_off_scale(_framed(panel, frames)), lit) for panel in figure.panels)
    return replace(figure, panels=list(panels))


def _framed(panel: Panel, frames: Sequence[Frame]) -> Panel:
    frame = next((one for one in frames if one.suits(panel)), None)
    if frame is None:
        return panel
    marks = [
        replace(one, extent=one.extent_in(panel)) if isinstance(one, Map) else one for one in panel.marks
    ]
    x, y = _ranged(panel.x, *frame.x, frame.log[0]), _ranged(panel.y, *frame.y, frame.log[1])
    return replace(panel, x=x, y=y, marks=marks)


def _ranged(axis: Axis, low: float, high: float, log: bool) -> Axis:
    ticks = axis.ticks and [(at, text) for at, text in axis.ticks if low <= at <= high]
    return replace(axis, low=low, high=high, log=log, ticks=ticks)


def _with_off_scale(panel: Panel) -> Panel:
    return replace(panel, marks=[*panel.marks, *_off_scale(panel)]) if panel.picks == "sweep" else panel


def _off_scale(panel: Panel) -> Iterator[Mark]:
    """An arrowhead at the top for each value above it."""
    low, high = panel.y.position(np.array([panel.y.low, panel.y.high]))
    top = float(panel.y.value(high - 0.015 * (high - low)))
    for mark in panel.legend:
        if isinstance(mark, Line) and (above := mark.y > panel.y.high).any():
            heights = np.full(above.sum(), top)
            yield Points(mark.x[above], heights, "triangle", 9, colour=mark.colour)
            yield Points(np.empty(0), np.empty(0), "triangle", 9, label="off the scale")


def _lit(panel: Panel, term: str | None) -> Panel:
    colours = {term, *_PARTS.get(term or "", ())}
    if not any(mark.colour in colours for mark in panel.marks):
        return panel

    def shade(mark: Mark) -> Mark:
        if mark.colour in colours:
            return replace(mark, opacity=min(1.0, (2 if isinstance(mark, Band) else 1.6) * mark.opacity))
        is_reference = isinstance(mark, Text | Map) or (mark.colour == "bayes" and term != "variance")
        return mark if is_reference else replace(mark, opacity=FADED * mark.opacity)

    return replace(panel, marks=[shade(mark) for mark in panel.marks])
