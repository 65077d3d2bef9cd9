"""`from_predictions`: predictions that were made elsewhere go straight into the running sums."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bvdesk.api.arguments.predictions import checked_predictions
from bvdesk.api.result import Result
from bvdesk.decomposition.predictions import Predictions, score
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.group_totals import RoundResult
from bvdesk.engine.kept_models import KeptModel
from bvdesk.engine.plan import make_plan
from bvdesk.engine.totals import LearnerTotals
from bvdesk.errors import InputError
from bvdesk.learners.given import GivenLearner
from bvdesk.learning_set import Array
from bvdesk.problems.given import GivenPredictions
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.work import Work


def from_predictions(
    predictions: Any,
    y: Any,
    *,
    loss: str | None = None,
    decomposition: str | None = None,
    sample_weight: Any = None,
) -> Result:
    """Splits the error of models that were trained elsewhere, from their predictions on the same test cases.

    Each model must have learnt from its own learning set, and none from the test cases. The sets are taken
    as independent: if they overlap, the variance comes out too low.

    Parameters
    ----------
    predictions
        Numbers or class labels, of the shape (learning sets, cases). Or probabilities, of the shape
        (learning sets, cases, classes), in the order of y's sorted labels; for two classes, the second's
        alone will do. Or a dict from learners' names to such arrays, whose differences are then paired.
    y
        The observed target of each test case.
    loss, decomposition
        As for `decompose`. With neither, labels and probabilities get the error rate, and numbers the
        squared error.
    sample_weight
        How much each case counts. It multiplies the case's terms, so the parts still sum to the error.

    Returns
    -------
    Result
        A row of terms for each learner. It can be plotted, exported, saved, and opened in the window.

    Raises
    ------
    InputError
        For a wrong shape, a NaN, labels that y does not have, or probabilities that do not sum to 1.

    Examples
    --------
    >>> import bvdesk
    >>> predictions = [[1.0, 4.0, 2.5], [3.0, 6.0, 4.5]]
    >>> row = bvdesk.from_predictions(predictions, y=[0.0, 3.0, 1.5]).to_frame().iloc[0]
    >>> [float(row[term]) for term in ("error", "bias2_plus_noise", "variance")]
    [5.0, 3.0, 2.0]
    """
    given = checked_predictions(predictions, y, loss, decomposition, sample_weight)
    settings = {
        "problem": GivenPredictions(),
        "learners": [GivenLearner(label=name) for name in given.learners],
        "learning_sets": min(len(array) for _, array in given.learners.values()),
        **given.choices.to_data(),
    }
    plan = make_plan(Experiment.parse(settings), TableStore(given.table), viewing=True)
    totals = [LearnerTotals(planned) for planned in plan.learners]
    for own, (field, array) in zip(totals, given.learners.values(), strict=True):
        try:
            _add_sets(own, given.sets_of(array, plan.loss))
        except InputError as error:
            raise error.inside(*field) from None
    work = Work(plan.experiment, plan.tables, plan, totals)
    return Result(work.estimate(), work)


def _add_sets(totals: LearnerTotals, sets: Iterable[Array]) -> None:
    """Each set's (cases, outputs) predictions are scored, and overwritten, as those of a fit would be."""
    (group,) = totals.planned.groups
    with np.errstate(all="ignore"):
        for number, values in enumerate(sets):
            predictions = Predictions(values[None])
            whole = group.kept_sizes.whole(number, predictions, group.layout.cases)
            model = KeptModel(watched=group.kept_sizes.watched(number, predictions), whole=whole)
            totals.add([[RoundResult(number, [score(predictions, group.layout, group.truth)], [model])]])
    if totals.groups[0].failed.any():
        raise InputError("holds numbers that are too large to score. Rescale them, and y.")
