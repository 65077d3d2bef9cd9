"""A diagnosis: each learner's learning curve, and what its error at the full size is made of."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bvdesk.decomposition.intervals import Interval
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.engine.diagnosed import Diagnosis, LearnerDiagnosis, at_their_best
from bvdesk.engine.estimate import Estimate
from bvdesk.figures.headlines import WAITING
from bvdesk.figures.marks import (
    Axis,
    Band,
    Boxes,
    Figure,
    Line,
    Mark,
    Panel,
    Points,
    Rule,
    Text,
    categories,
    from_zero,
    shortened,
)
from bvdesk.figures.palette import series
from bvdesk.figures.plain_words import PlainWords
from bvdesk.figures.scene import Scene
from bvdesk.figures.use_words import about_goal
from bvdesk.figures.views.base import View

MOST_CURVES = 3
MOST_GOAL = 150  # per cent of the headline


def has_diagnosis(estimate: Estimate) -> bool:
    return estimate.diagnosis is not None


def learning_curve(scene: Scene) -> Figure:
    assert scene.estimate.diagnosis is not None
    return diagnosis_figure(scene.estimate.diagnosis, scene.focus.goal)


def diagnosis_figure(diagnosis: Diagnosis, goal: int | None = None) -> Figure:
    learners = sorted(
        at_their_best(diagnosis),
        key=lambda one: (one.learner not in diagnosis.best[:1], one.error.value if one.error else 0),
    )
    if not learners:
        return Figure([], "No fit has succeeded." if diagnosis.share_done == 1 else "Fitting…")
    note = f"Only {diagnosis.share_done:.0%} of this diagnosis is done." * (diagnosis.share_done < 1)
    return Figure([_bars(diagnosis, learners), _curves(diagnosis, learners[:MOST_CURVES], goal)], note)


def _curves(diagnosis: Diagnosis, learners: list[LearnerDiagnosis], goal: int | None) -> Panel:
    marks: list[Mark] = [
        mark
        for at, one in enumerate(learners)
        for mark in _curve(diagnosis, one, series(at - 1) if at else "ink")
    ]
    marks.insert(0, Rule(diagnosis.rows, dash="solid", width=2, colour="line"))
    levels = []
    if diagnosis.noise_loss == diagnosis.loss:
        if (ceiling := diagnosis.noise_at_most) and not ceiling.is_open:
            levels.append(Rule(ceiling.high, vertical=False, colour="noise", label="noise is at most"))
        if diagnosis.true_noise is not None:
            levels.append(
                Rule(diagnosis.true_noise, vertical=False, dash="solid", colour="bayes", label="true noise")
            )
    sizes = [point.rows for one in learners for point in one.measured]
    errors = [point.error.value for one in learners for point in one.measured]
    # A wild fit to the smallest sets must not flatten the rest.
    top = min(max(errors), 2.5 * max(one.error.value for one in learners if one.error))
    doublings = (round(diagnosis.rows * 2.0**power) for power in range(-10, 3))
    marked = [rows for rows in doublings if rows >= 0.85 * min(sizes)][::-1]
    ticks = [
        (float(rows), f"{rows:,}" + " (now)" * (rows == diagnosis.rows))
        for rows in marked[:: 1 + (len(marked) > 6)][::-1]
    ]
    x_axis = Axis("rows learnt from", 0.85 * min(sizes), 4.6 * diagnosis.rows, log=True, ticks=ticks)
    words = PlainWords(LOSSES[diagnosis.loss])
    y_axis = from_zero(
        words.noun + ", %" * words.loss.scores_decisions,
        [words.plain(one) for one in (top, *(level.at for level in levels))],
    )
    headline = (
        "More rows would lower the error"
        if any(one.times for one in diagnosis.advice)
        else "More rows show no clear gain"
    )
    stops = None
    if diagnosis.chosen and diagnosis.share_done == 1:
        goals = diagnosis.chosen.error.value * (np.arange(MOST_GOAL + 1) / 100) ** (
            2 if words.loss.root_title else 1
        )
        stops = np.array([words.plain(one) for one in goals])
        if goal is not None:
            error = float(goals[np.clip(goal, 0, MOST_GOAL)])
            marks.append(
                Rule(error, vertical=False, dash="solid", width=2, colour="accent", label="your goal")
            )
            headline = about_goal(diagnosis, learners[0], error)
    return Panel(
        "Learning curve and forecast (dashed)",
        x_axis,
        y_axis,
        [_in_plain_units(mark, words) for mark in (*marks, *reversed(levels))],
        picks=None if stops is None else "goal",
        stops=stops,
        headline=headline if diagnosis.share_done == 1 else WAITING,
    )


def _in_plain_units(mark: Mark, words: PlainWords) -> Mark:
    plain = np.vectorize(words.plain, [float])
    if isinstance(mark, Line | Points):
        return replace(mark, y=plain(mark.y))
    if isinstance(mark, Band):
        return replace(mark, low=plain(mark.low), high=plain(mark.high))
    return replace(mark, at=words.plain(mark.at)) if isinstance(mark, Rule) and not mark.vertical else mark


def _curve(diagnosis: Diagnosis, learner: LearnerDiagnosis, colour: str) -> Iterator[Mark]:
    if not learner.measured:
        return
    rows, errors = np.array([(point.rows, point.error.value) for point in learner.measured]).T
    yield Line(rows, errors, colour=colour, label=shortened(learner.learner))
    yield Points(rows, errors, size=6, colour=colour)
    ahead: list[tuple[int, Interval]] = [(learner.measured[-1].rows, learner.measured[-1].error)]
    ahead += [(times * learner.rows, error) for times, error in sorted(learner.more_data.items()) if error]
    if len(ahead) > 1:
        x, values, low, high = np.array([(size, one.value, one.low, one.high) for size, one in ahead]).T
        if learner.learner in diagnosis.best[:1] and np.isfinite(high).all():
            yield Band(x, low, high, colour=colour, opacity=0.08)
        yield Line(x, values, 1.5, "dashed", colour=colour)
        yield Points(x[1:], values[1:], "ring", 6, colour=colour)


def _bars(diagnosis: Diagnosis, learners: list[LearnerDiagnosis]) -> Panel:
    errors = [one.error for one in learners if one.error]
    total, y = np.array([error.value for error in errors]), -np.arange(len(learners), dtype=float)
    variance = np.array([one.variance.value if one.variance else 0.0 for one in learners])
    bias = np.array([one.bias2_at_least or 0.0 for one in learners])
    words = PlainWords(LOSSES[diagnosis.loss])
    parts = (
        (np.maximum(total - variance - bias, 0), "noise", "noise, or bias"),
        (bias, "bias2", "bias² for certain"),
        (variance, "variance", "variance"),
    )
    marks: list[Mark] = []
    start = np.zeros(len(learners))
    for lengths, colour, label in parts:
        marks.append(Boxes(start, start + lengths, y - 0.32, y + 0.32, lengths, colour=colour, label=label))
        start = start + lengths
    marks += [
        Text(error.value, level, f"  {words.with_ends(error)}", anchor=(0, 0.5))
        for error, level in zip(errors, y, strict=True)
    ]
    names = categories("", [shortened(one.learner, 24) for one in learners], downwards=True)
    spare = max(0, 4 - len(learners)) / 2  # so that one or two bars are not huge
    y_axis = Axis("", names.low - spare, names.high + spare, ticks=names.ticks)
    return Panel(
        "Bars show the squared error, and labels its root"
        if words.loss.root_title
        else f"The {words.noun} with all {diagnosis.rows:,} rows",
        replace(from_zero("", total, margin=0.02), ticks=()),
        y_axis,
        marks,
        headline=_about_best(learners[0]),
    )


def _about_best(learner: LearnerDiagnosis) -> str:
    if not (learner.error and learner.variance and learner.error.value):
        return "What holds each learner back"
    return (
        f"Variance is about {learner.variance.value / learner.error.value:.0%} of {learner.learner}'s error"
    )


LEARNING_CURVE = View(
    "learning_curve", "Diagnosis", "Fits", learning_curve, has_diagnosis, needs_diagnosis=True
)
