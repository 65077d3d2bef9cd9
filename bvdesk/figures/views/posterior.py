"""The shrunk mean as Bayes' rule sees it: prior, likelihood and posterior of the true mean."""

from math import sqrt

import numpy as np

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.marks import Band, Figure, Line, Mark, Panel, Points, Rule, Text, from_zero, span
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.wording import number
from bvdesk.learners.no_input import SamplingLaw, ShrunkMean

MOST_CASES = 200


def _has_prior(row: Row) -> bool:
    return isinstance(row.settings, ShrunkMean) and not row.source.has_inputs


def has_posterior(estimate: Estimate) -> bool:
    return any(map(_has_prior, estimate.rows))


def posterior(scene: Scene) -> Figure:
    row = next((one for one in (scene.row, *scene.rows) if _has_prior(one)), scene.row)
    learner = row.settings
    if not isinstance(learner, ShrunkMean) or learner.weight == 0 or learner.data_sd == 0:
        return Figure([], "This needs a shrunk mean whose strength and data's deviation are above 0.")
    data, truth = row.source.learning_set(scene.set_number(row)), float(row.source.truth[0, 0])
    spread, size = learner.data_sd**2, len(data)
    laws = {
        "prior": SamplingLaw(learner.prior, spread / learner.weight),
        "likelihood": SamplingLaw(float(data.y.mean()), spread / size),
        "posterior": SamplingLaw(learner.estimate(data), spread / (learner.weight + size)),
    }
    # The axis follows neither N nor the prior's width, so that the curves are seen to move.
    ends = [centre + sign * 1.6 * learner.data_sd for centre in (truth, learner.prior) for sign in (-1, 1)]
    x_axis = span("the true mean", ends, [law.mean for law in laws.values()], margin=0.02)
    near_peaks = [law.mean + sqrt(law.variance) * np.linspace(-4, 4, 81) for law in laws.values()]
    x = np.unique(np.concatenate([np.linspace(x_axis.low, x_axis.high, 200), *near_peaks]))
    x = x[(x >= x_axis.low) & (x <= x_axis.high)]
    density, cases = laws["posterior"].density(x), data.y[:MOST_CASES]
    y_axis, peak = from_zero("density", density, margin=0.12), laws["posterior"].mean
    side = 1 if learner.prior >= laws["likelihood"].mean else -1
    marks: list[Mark] = [
        Band(x, np.zeros(len(x)), density, colour="ink", opacity=0.07),
        Rule(truth, dash="solid", width=2, colour="bayes", label="truth"),
        Line(x, laws["prior"].density(x), 2.2, colour=series(0)),
        Line(x, laws["likelihood"].density(x), 2.2, colour=series(1)),
        Line(x, density, 3),
        Line(np.full(2, peak), np.array([0, density.max()]), 1.5, "dotted"),
        Points(cases, np.full(len(cases), 0.025 * y_axis.high), "ring", label="the cases"),
        _name("prior", laws["prior"], side, series(0)),
        _name("likelihood", laws["likelihood"], -side, series(1)),
        _name("posterior", laws["posterior"], 1 if peak >= truth else -1, "ink", reach=0.4),
    ]
    panel = Panel(
        f"The prior says {number(learner.prior, 4)}, and the cases' mean {number(float(data.y.mean()), 4)}",
        x_axis,
        y_axis,
        marks,
        controls=("set_number",),
        headline=(
            f"The posterior peaks at {number(peak, 4)}: the cases have "
            f"{size / (learner.weight + size):.0%} of the say"
        ),
    )
    return Figure([panel])


def _name(text: str, law: SamplingLaw, side: int, colour: str, reach: float = 1.1) -> Text:
    """On the flank that faces away from the other lines, `reach` deviations from its peak."""
    at = law.mean + side * reach * sqrt(law.variance)
    return Text(
        at, float(law.density(np.array(at))), f"  {text}  ", anchor=(float(side < 0), 1), colour=colour
    )


POSTERIOR = View("posterior", "Prior and posterior", "Inside", posterior, has_posterior, _has_prior)
