"""Fits a learner's variants to learning sets, and gathers their `Predictions`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.predictions import Predictions, Scores, score
from bvdesk.decomposition.term_names import RELABELLED
from bvdesk.engine.fit import FitFailed, failures_reported, fit_and_read, learner_seed
from bvdesk.engine.kept_models import MEASURED_SETS, KeptModel
from bvdesk.engine.plan import TREE_STAGES, VariantGroup
from bvdesk.engine.weight_space import TRAINING_CASES
from bvdesk.learners.base import Fit, Fits, Learner, as_tree, fit_variants
from bvdesk.learning_set import Array, Companions, LearningSet
from bvdesk.problems.base import Draw

TRAINING_CASES_AT_POINTS = 32  # more would cost many times what a few named test points do

Fitted = tuple[Predictions, KeptModel]


@dataclass(frozen=True)
class NumberedSet:
    """A learning set with its test inputs, its number in the run, and its test cases (None for all)."""

    draw: Draw
    number: int
    cases: Array | None
    companions: Mapping[Companions, Sequence[Draw]]


def fit_and_predict(
    group: VariantGroup, variants: Sequence[Learner], sets: Sequence[NumberedSet], seed: int
) -> list[Fitted]:
    """For variants that one path serves: all of the group's, or one. If any fails, it raises `FitFailed`."""
    seeds = [learner_seed(seed, one.number) for one in sets]
    read = partial(_predicted, group, variants, sets, seed)
    return fit_and_read(variants, [one.draw.data for one in sets], seeds, read)


def _predicted(
    group: VariantGroup, variants: Sequence[Learner], sets: Sequence[NumberedSet], seed: int, fits: Fits
) -> list[Fitted]:
    answer = fits.decide if group.layout.loss.scores_decisions else fits.predict
    # With a variance to estimate, a learning set's targets are no observations of it.
    has_training_error = group.source.shape.estimand == "mean" and "train_error" in group.layout.measured
    most_rows = TRAINING_CASES_AT_POINTS if group.source.are_named else TRAINING_CASES
    own_rows = [_training_rows(one.draw.data, most_rows) for one in sets if has_training_error]
    display, sizes = group.source.display, group.kept_sizes
    points = [display.points_for(one.draw.data) for one in sets if display and one.number < sizes.curve_sets]
    tests, trained = [one.draw.test_x for one in sets], answer([rows.x for rows in own_rows])
    tested = (
        (fit.predict_with_diversity(x) for fit, x in zip(fits.fits, tests, strict=True))
        if group.layout.has_diversity
        else ((values, None) for values in answer(tests))
    )
    training, drawn = (
        ((values, rows.targets()) for values, rows in zip(trained, own_rows, strict=True)),
        answer(points),
    )
    fitted = []
    for one, fit, (values, diversity) in zip(sets, fits.fits, tested, strict=True):
        on_own_rows, curves = next(training, None), next(drawn, None)
        predictions = _with_sources(
            Predictions(values, one.cases, {}, on_own_rows, diversity=diversity), group, variants, one, seed
        )
        if group.layout.loss.scores_decisions and one.number < group.source.folds:
            predictions = replace(predictions, probabilities=_probabilities(fit, one.draw.test_x, values))
        measures = fit.all_measures(len(values)) if one.number < MEASURED_SETS else {}
        watched = sizes.watched(one.number, predictions)
        whole = sizes.whole(one.number, predictions, group.layout.cases)
        fitted.append((predictions, KeptModel(curves, watched, measures, whole)))
    return fitted


def _probabilities(fit: Fit, x: Array, decisions: Array) -> Array | None:
    """For the AUC. An estimator that cannot give them has still made its decisions."""
    if np.isin(decisions, (0, 1)).all():
        with suppress(FitFailed), failures_reported():
            return fit.predict(x)
    return None


def companion_scores(group: VariantGroup, one: NumberedSet, seed: int) -> dict[Companions, list[Scores]]:
    """A companion that cannot be fitted, as a small one may not, has a NaN loss. That is no failed fit."""
    seeds = (learner_seed(seed, one.number, further) for further in count(2))

    def scored(draw: Draw) -> Scores:
        assert one.cases is not None
        values = _answers(group, group.variants, draw, next(seeds))
        return score(Predictions(values, one.cases[: len(draw.test_x)]), group.layout, group.truth)

    return {kind: list(map(scored, draws)) for kind, draws in one.companions.items()}


def _answers(group: VariantGroup, variants: Sequence[Learner], draw: Draw, seed: int) -> Array:
    checkpoint()
    shape = replace(group.source.shape, learning_size=len(draw.data))
    if (len(variants) == 1 or group.is_one_path) and not any(one.refusal(shape) for one in variants):
        with suppress(FitFailed):
            decides = group.layout.loss.scores_decisions
            return fit_and_read(
                variants,
                [draw.data],
                [seed],
                lambda fits: next((fits.decide if decides else fits.predict)([draw.test_x])),
            )
    if len(variants) == 1:
        return np.full((1, len(draw.test_x), group.layout.outputs), np.nan)
    return np.concatenate([_answers(group, [variant], draw, seed) for variant in variants])


def failed_fit(group: VariantGroup, variants: int, cases: Array | None, reason: str) -> Fitted:
    shape = variants, group.layout.cases if cases is None else len(cases), group.layout.outputs
    failures = dict.fromkeys(range(variants), " ".join(reason.split())[:300])
    diversity = np.full(shape[:2], np.nan) if group.layout.has_diversity else None
    return Predictions(np.full(shape, np.nan), cases, failures, diversity=diversity), KeptModel()


def _training_rows(data: LearningSet, most: int) -> LearningSet:
    return data.take(np.linspace(0, len(data) - 1, most).astype(int)) if len(data) > most else data


def _with_sources(
    predictions: Predictions, group: VariantGroup, variants: Sequence[Learner], one: NumberedSet, seed: int
) -> Predictions:
    """With the further fits that tell the sources of the variance apart, if those are wanted."""
    measured, repeats = group.layout.measured, {}
    if "variance_own" in measured:
        repeats["variance_own"] = one.draw.data, 1
    if (
        RELABELLED in measured
    ):  # with another seed only if the learner's own dice are measured, and so taken out
        repeats[RELABELLED] = group.source.relabelled(one.draw.data, one.number), len(repeats)
    for name, (data, further) in repeats.items():
        again = fit_variants(variants, data, learner_seed(seed, one.number, further))
        answers = (again.decide if group.layout.loss.scores_decisions else again.predict)(one.draw.test_x)
        predictions = replace(predictions, repeated={**predictions.repeated, name: answers})
    if not group.splits_tree_variance:
        return predictions
    reference, first, second, test_x = group.source.companions(one.number)
    trees = filter(None, map(as_tree, variants))
    stages = zip(
        *(tree.variance_stages(reference, learner_seed(seed, one.number)) for tree in trees), strict=True
    )
    refitted = {
        name: [np.concatenate([refit(data).predict(test_x) for refit in refits]) for data in (first, second)]
        for name, refits in zip(TREE_STAGES, stages, strict=True)
    }
    return replace(predictions, refitted=refitted)
