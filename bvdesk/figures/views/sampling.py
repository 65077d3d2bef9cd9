"""With no input: the sampling distribution of the estimate."""

import numpy as np

from bvdesk.engine.estimate import Row
from bvdesk.figures.marks import (
    Axis,
    Line,
    Mark,
    Panel,
    Rule,
    categories,
    columns,
    from_zero,
    histogram,
    span,
)
from bvdesk.figures.scene import Scene
from bvdesk.figures.wording import number
from bvdesk.learners.no_input import Estimator, Majority, SamplingLaw
from bvdesk.problems.generated.no_input import Coin, Gaussian


def sampling_law(row: Row) -> SamplingLaw | None:
    problem, learner = row.source.problem, row.settings
    if isinstance(problem, Gaussian) and isinstance(learner, Estimator):
        return learner.sampling_law(problem.mean, problem.sd, row.source.shape.learning_size)
    return None


def estimates_panel(scene: Scene, row: Row) -> Panel:
    truth, average = float(row.source.truth[0, 0]), float(row.average_model[0, 0])
    x_axis = _estimate_axis(scene, row)
    bars = histogram(row.watched[:, 0, 0], x_axis, "variance", "estimates")
    marks: list[Mark] = [bars]
    heights = [bars.top]
    law = sampling_law(row)
    if law is not None and law.variance > 0:
        x = np.linspace(x_axis.low, x_axis.high, 301)
        heights.append(np.minimum(law.density(x), 3 / np.sqrt(law.variance)))
        marks.append(Line(x, law.density(x), label="closed form"))
    y_axis = from_zero("density", *heights, margin=0.2)
    level = np.full(2, 0.93 * y_axis.high)
    marks += [
        Rule(truth, dash="solid", width=2, colour="bayes", label="truth"),
        Rule(average, width=2, colour="bias2", label="average estimate"),
        Line(np.array([truth, average]), level, 5, colour="bias2", label="bias"),
    ]
    return Panel(
        f"{scene.name_of(row)}: bias {number(average - truth, 2)}",
        x_axis,
        y_axis,
        marks,
        headline=(
            f"{len(row.watched):,} estimates, each from its own {row.source.shape.learning_size:,} cases"
        ),
    )


def _estimate_axis(scene: Scene, row: Row) -> Axis:
    """The same for all rows, so that the cursor visibly narrows and shifts the distribution."""
    ends = [float(row.source.truth[0, 0])]
    for other in scene.estimate.rows:
        law = sampling_law(other)
        if law is None:
            ends += other.watched[:, 0, 0].tolist()
        else:
            reach = 3.3 * np.sqrt(law.variance)
            ends += [law.mean - reach if law.degrees_of_freedom is None else 0, law.mean + reach]
    return span("estimate", ends, margin=0.02)


def votes_panel(scene: Scene, row: Row) -> Panel:
    names = row.source.class_names
    places = np.arange(len(names), dtype=float)
    is_votes = scene.estimate.loss.scores_decisions
    label = "share of models that pick it" if is_votes else "average model"
    marks: list[Mark] = [
        columns(places - 0.19, row.source.truth[0], 0.36, "bayes", "true probability"),
        columns(places + 0.19, row.average_model[0], 0.36, "bias2", label),
    ]
    problem, learner = row.source.problem, row.settings
    if isinstance(problem, Coin) and isinstance(learner, Majority) and len(names) == 2 and is_votes:
        first = learner.chance_of_first(float(row.source.truth[0, 0]), row.source.shape.learning_size)
        x = np.array([-0.04, 0.42, np.nan, 0.96, 1.42])
        marks.append(Line(x, np.array([first, first, np.nan, 1 - first, 1 - first]), label="closed form"))
    return Panel(
        scene.name_of(row),
        categories("", names),
        Axis("probability", 0, 1.05),
        marks,
        headline=f"The models favour {names[int(np.nan_to_num(row.average_model[0]).argmax())]}",
    )
