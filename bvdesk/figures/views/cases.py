"""The rows of the user's table that lead by some term, and one row's predictions across learning sets."""

from dataclasses import replace

import numpy as np

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.refits import predictions_at
from bvdesk.figures.case_listing import CaseListing
from bvdesk.figures.marks import (
    Figure,
    Mark,
    Panel,
    Points,
    Rule,
    categories,
    columns,
    from_zero,
    heeding,
    histogram,
    shortened,
    span,
)
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.base import View
from bvdesk.figures.views.compare import Stack, stacked_panel
from bvdesk.figures.wording import number
from bvdesk.learning_set import Array
from bvdesk.tables.wording import counted

MOST_BARS = 15
_OVERLAP = "One prediction comes from each repeat. Folds share most rows, so these understate the variance."
_NEGATIVE = (
    "A row's bias² + noise is its error less a rough estimate of its variance, and so can fall below 0."
)
_NOT_KEPT = "The predictions at this row were not kept, and its models cannot be fitted again here."


def has_cases(estimate: Estimate) -> bool:
    return all(one.row_count for one in estimate.case_sets)


def cases(scene: Scene) -> Figure:
    """The list comes first. The window draws its own, which holds every row."""
    listing = CaseListing(scene.row)
    panels, case = [_list_panel(scene, listing)], listing.picked(scene.focus)
    predictions = predictions_at(scene.estimate, scene.row, case)
    if predictions is None:
        return Figure(panels, _NOT_KEPT)
    predictions = predictions[np.isfinite(predictions).all(axis=1)]
    if not len(predictions):
        return Figure(panels, f"No model shown was tested on {shortened(listing.name_of(case))}.")
    draw = _classes_panel if scene.row.source.class_names else _numbers_panel
    title = f"{shortened(listing.name_of(case))}: {counted(len(predictions), 'prediction')}"
    panels.append(heeding(draw(scene, title, case, predictions), "learner"))
    is_negative = (scene.row.pointwise.get("bias2_plus_noise", np.zeros(1)) < 0).any()
    note = " ".join([_OVERLAP] * bool(scene.row.source.folds) + [_NEGATIVE] * bool(is_negative))
    return Figure(panels, note, hint="Pick a row for its predictions. Click a heading to sort.")


def _list_panel(scene: Scene, listing: CaseListing) -> Panel:
    row, points, key = scene.row, scene.row.pointwise, listing.sort_key(scene.focus)
    stacks = [
        Stack(listing.name_of(case), {term: float(points[term][case]) for term in row.parts})
        for case in listing.order(scene.focus)[:MOST_BARS].tolist()
    ]
    errors = np.sort(np.nan_to_num(points["error"]))[::-1]
    count = max(1, len(errors) // 20)
    headline = (
        f"The worst {counted(count, 'row')} of {len(errors):,} carry "
        f"{errors[:count].sum() / errors.sum():.0%} of the error"
        if errors.any()
        else "No row has an error yet"
    )
    by = scene.title_of(key) if key in points else key.replace("_", " ")
    title = f"{scene.name_of(row)}: rows of {'least' if scene.focus.sort_up else 'largest'} {by}"
    return replace(stacked_panel(scene, title, stacks), controls=("learner",), weight=3, headline=headline)


def _numbers_panel(scene: Scene, title: str, case: int, predictions: Array) -> Panel:
    row = scene.row
    observed, average = float(row.source.truth[case, 0]), float(row.average_model[case, 0])
    x_axis = span(f"predicted {row.source.target_name}", predictions, [observed, average], margin=0.15)
    bars = histogram(predictions[:, 0], x_axis, "variance", "predictions")
    marks: list[Mark] = [
        bars,
        Rule(observed, dash="solid", width=2, colour="bayes", label="observed"),
        Rule(average, width=2, colour="bias2", label="average model"),
    ]
    headline = f"Predicted {number(average)}, observed {number(observed)}"
    return Panel(title, x_axis, from_zero("density", bars.top), marks, headline=headline)


def _classes_panel(scene: Scene, title: str, case: int, predictions: Array) -> Panel:
    own = scene.row.source
    places, observed = np.arange(len(own.class_names), dtype=float), int(own.truth[case].argmax())
    if scene.estimate.loss.scores_decisions:
        shares = np.bincount(predictions.argmax(axis=1), minlength=len(places)) / len(predictions)
        name, spread = "share of the models", []
    else:
        shares, name = predictions.mean(axis=0), "probability"
        beside = (places + np.linspace(-0.25, 0.25, len(predictions))[:, None]).ravel()
        spread = [Points(beside, predictions.ravel(), size=4, opacity=0.6, label="each model")]
    is_observed = places == observed
    marks: list[Mark] = [
        columns(
            places[is_observed],
            shares[is_observed],
            0.7,
            "bayes",
            f"observed: {own.class_names[observed]}",
            0.6,
        ),
        columns(places[~is_observed], shares[~is_observed], 0.7, series(0), "other classes", 0.6),
        *spread,
    ]
    return Panel(
        title,
        categories(f"predicted {own.target_name}", own.class_names),
        from_zero(name, [1.0]),
        marks,
        headline=f"Mostly taken for {own.class_names[int(shares.argmax())]}",
    )


# A report is handed in, and must not hold the users' identifiers.
CASES = View("cases", "Cases", "Where", cases, has_cases, lists_cases=True, is_in_report=False)
