"""Writes a view as an animated GIF: over the sweep, or as the learning sets come in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.engine.driver import finish
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.run import Run
from bvdesk.engine.totals import ResultCache
from bvdesk.engine.warnings import warnings_of
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.export.page import USUAL_PAGE, Page
from bvdesk.figures.arrangement import is_same_quantity, joined
from bvdesk.figures.building import figure_of
from bvdesk.figures.framing import frames_of
from bvdesk.figures.marks import Figure, Map, Panel, Rule
from bvdesk.figures.scene import Scene
from bvdesk.files import atomic_write

if TYPE_CHECKING:
    from PIL.Image import Image

Motion = Literal["sweep", "run"]
MOST_FRAMES = 60
RUN_FRAMES = 24
DPI = 110
MILLISECONDS = 8000  # of the whole, unless that would make a frame last over a second
LAST_MILLISECONDS = 2000


def motions_of(estimate: Estimate) -> list[Motion]:
    """A growing run repeats the fits, so it needs the learners and their data."""
    motions: list[Motion] = ["sweep"] if estimate.sweep and len(estimate.sweep.values) > 1 else []
    can_repeat = estimate.origin.can_continue and all(
        map(estimate.plan.can_refit, estimate.experiment.learners)
    )
    if can_repeat and min(row.sets for row in estimate.rows) > 2:
        motions.append("run")
    return motions


def write_animation(
    path: Path,
    scene: Scene,
    view: str,
    motion: Motion | None = None,
    page: Page = USUAL_PAGE,
    report: Callable[[float], object] = lambda _share: None,
) -> None:
    """By default over the sweep, if there is one. `report` is told the share of the work that is done."""
    from bvdesk.export.drawing import frames

    if not (motions := motions_of(scene.estimate)):
        raise InputError(
            "An animation takes a sweep, or a run of three or more learning sets that can be repeated."
        )
    figures = animated(scene, view, motion or motions[0], lambda share: report(0.3 * share))

    def pictures() -> "Iterator[Image]":
        for number, picture in enumerate(frames(figures, DPI, warnings_of(scene.estimate), page)):
            checkpoint()
            report(0.3 + 0.7 * (number + 1) / len(figures))
            yield picture.quantize()

    drawn, pause = pictures(), min(1000, MILLISECONDS // len(figures))
    durations = [pause] * (len(figures) - 1) + [LAST_MILLISECONDS]
    with atomic_write(path) as file:
        next(drawn).save(file, "GIF", save_all=True, append_images=drawn, duration=durations, loop=0)


def animated(
    scene: Scene, view: str, motion: Motion, report: Callable[[float], object] = lambda _share: None
) -> list[Figure]:
    """The frames, each with a caption that says which it is, and all with the same axes."""
    figures = []
    for share, caption, one in _over_sweep(scene) if motion == "sweep" else _growing(scene, view):
        checkpoint()
        figure = figure_of(one, view)
        figures.append(replace(figure, note=". ".join(filter(None, (caption, figure.note)))))
        report(share)
    return [
        replace(figure, panels=[_held(figure, place, figures) for place in range(len(figure.panels))])
        for figure in figures
    ]


def _over_sweep(scene: Scene) -> Iterator[tuple[float, str, Scene]]:
    assert scene.estimate.sweep is not None
    count = len(scene.estimate.sweep.values)
    for index in np.linspace(0, count - 1, min(count, MOST_FRAMES)).round().astype(int).tolist():
        one = replace(scene, focus=scene.focus.at(scene.position._replace(along=index)))
        row = one.row if one.row.position.along is not None else one.swept_rows[index]
        yield (index + 1) / count, one.name_of(row), one


def _growing(scene: Scene, view: str) -> Iterator[tuple[float, str, Scene]]:
    """The same run again, with its newest learning set shown. It ends on the estimate itself."""
    estimate, done = scene.estimate, ResultCache()
    focus = scene.focus.at(scene.position).changed(frames=frames_of(figure_of(scene, view)))
    most, reached = min(row.sets for row in estimate.rows), 0
    for sets in np.geomspace(2, most, RUN_FRAMES).round().astype(int).tolist():
        if sets <= reached:
            continue
        so_far = estimate
        if sets < most:
            run = Run(estimate.plan, done, sets)
            so_far = replace(
                finish(run, usable_cores()),
                diagnosis=estimate.diagnosis,
            )
            done.keep(run.totals)
        reached = min(row.sets for row in so_far.rows)
        one = replace(scene, estimate=so_far, focus=focus.changed(set_number=reached - 1))
        yield reached / most, f"After {reached:,} learning sets", one


def _held(figure: Figure, place: int, figures: Sequence[Figure]) -> Panel:
    """With the widest ranges that it has in any frame, and with the cursor, which a still leaves out."""
    panel = figure.panels[place]
    if panel.cursor is not None:
        cursor = Rule(panel.cursor, dash="solid", width=3, colour="muted", opacity=0.45)
        panel = replace(panel, marks=[cursor, *panel.marks])
    if any(isinstance(mark, Map) for mark in panel.marks):
        return panel
    alike = [other.panels[place] for other in figures if len(other.panels) == len(figure.panels)]
    x = joined([other.x for other in alike if is_same_quantity(other.x, panel.x)])
    y = joined([other.y for other in alike if is_same_quantity(other.y, panel.y)])
    return replace(panel, x=x, y=y)
