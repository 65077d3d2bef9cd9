"""Finding one class: what each threshold finds, and whether the probabilities can be believed."""

import numpy as np

from bvdesk.engine.diagnosed import Decision
from bvdesk.engine.estimate import Estimate
from bvdesk.figures.marks import Axis, Band, Figure, Line, Mark, Panel, Points, Rule
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.use_words import percent
from bvdesk.figures.views.base import View
from bvdesk.figures.wording import number


def decision_figure(decision: Decision) -> Figure:
    return Figure([_thresholds(decision), _calibration(decision)])


def _thresholds(decision: Decision) -> Panel:
    at, recall, precision = np.array(
        [(one.threshold, one.recall, one.precision) for one in decision.curve], float
    ).T
    marks: list[Mark] = [Rule(decision.threshold, dash="solid", width=2, colour="faint")]
    for values, own, colour, name in (
        (recall, decision.recall, series(0), "found (recall)"),
        (precision, decision.precision, series(1), "alarms right (precision)"),
    ):
        marks.append(Line(at, 100 * values, colour=colour, label=name))
        if own:
            here = np.full(2, decision.threshold)
            marks += [
                Line(here, 100 * np.array([own.low, own.high]), 4, colour=colour, opacity=0.45),
                Points(here[:1], np.array([100 * own.value]), colour=colour),
            ]
    right = f", and {percent(decision.precision.value)} of alarms are right" if decision.precision else ""
    return Panel(
        "Each threshold, on rows that were held out",
        Axis("threshold on the probability", 0.9 * at[0], 1, log=True),
        Axis("%", 0, 102),
        marks,
        headline=f"Above {number(decision.threshold, 2)} it finds {percent(decision.recall.value)}{right}",
    )


def _calibration(decision: Decision) -> Panel:
    said, share, low, high = np.array(
        [(one.probability, *vars(one.share).values()) for one in decision.bins]
    ).T
    top, off = min(1.0, 1.05 * max(said.max(), high.max())), int(((said < low) | (said > high)).sum())
    marks = [
        Line(np.array([0, top]), np.array([0, top]), 1.5, "dashed", colour="muted", label="as promised"),
        Band(said, low, high, colour="variance", opacity=0.18, label="with other cases and tables"),
        Line(said, share),
        Points(said, share, label="this table"),
    ]
    return Panel(
        "Calibration",
        Axis("probability given", 0, top),
        Axis("share that were positive", 0, top),
        marks,
        headline=f"The probabilities are off in {off} of {len(said)} ranges"
        if off > 1
        else "The probabilities hold",
    )


def _has_decision(estimate: Estimate) -> bool:
    return estimate.diagnosis is not None and estimate.diagnosis.decision is not None


def _build(scene: Scene) -> Figure:
    assert scene.estimate.diagnosis and scene.estimate.diagnosis.decision
    return decision_figure(scene.estimate.diagnosis.decision)


DECISION = View("decision", "Decisions", "Fits", _build, _has_decision, needs_diagnosis=True)
