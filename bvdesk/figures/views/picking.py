"""The winner's curse: the least of many errors on one table, and what to expect of its learner."""

import numpy as np

from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.engine.estimate import Estimate
from bvdesk.figures.marks import Axis, Figure, Line, Mark, Panel, Points, Rule, span
from bvdesk.figures.palette import series
from bvdesk.figures.plain_words import PlainWords
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View


def has_picking(estimate: Estimate) -> bool:
    diagnosis = estimate.diagnosis
    return bool(diagnosis and diagnosis.chosen and sum(bool(one.error) for one in diagnosis.learners) > 1)


def picking(scene: Scene) -> Figure:
    diagnosis = scene.estimate.diagnosis
    assert diagnosis is not None and diagnosis.chosen is not None
    words, chosen = PlainWords(LOSSES[diagnosis.loss]), diagnosis.chosen.error
    errors = sorted(one.error.value for one in diagnosis.learners if one.error)
    y, x = np.array([words.plain(one) for one in errors]), np.arange(1.0, len(errors) + 1)
    expected, low, high = (words.plain(one) for one in (chosen.value, chosen.low, chosen.high))
    marks: list[Mark] = [
        Points(x[1:], y[1:], colour="muted", label="the others"),
        Points(x[:1], y[:1], size=12, colour=series(2), label="the winner, as measured"),
        Line(np.zeros(2), np.array([low, high]), colour=series(0)),
        Points(
            np.zeros(1), np.array([expected]), "diamond", 13, colour=series(0), label="the winner, corrected"
        ),
    ]
    guessed = [words.plain(diagnosis.baseline.value)] if diagnosis.baseline else []
    marks += [Rule(one, vertical=False, colour="noise", label="with no input") for one in guessed]
    digits = words.digits(chosen, diagnosis.baseline)
    own, fair = (words.amount(one, digits) for one in (errors[0], chosen.value))
    panel = Panel(
        f"{len(errors)} candidates on the same rows",
        Axis("candidates, from the least error up", -0.6 - 0.03 * len(x), 1.03 * len(x) + 0.6, ticks=()),
        span(words.noun + ", %" * words.loss.scores_decisions, y, [low, high], guessed),
        marks,
        headline=f"The winner measures {own}; expect {fair}"
        if own != fair
        else "Picking it flatters it little",
    )
    return Figure([panel])


PICKING = View(
    "picking", "The luck of picking", "Fits", picking, has_picking, needs_diagnosis=True, is_in_report=False
)
