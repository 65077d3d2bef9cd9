"""Refits an ensemble's members, or a validation's folds, on one learning set."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.model_parts import Folds, Members
from bvdesk.engine.refits import refitted
from bvdesk.learners.base import Fits, Learner
from bvdesk.learners.ensembles.bagging import Committee, Ensemble, fit_ensemble
from bvdesk.learners.ensembles.forests import Forest
from bvdesk.learners.explanations import Criterion
from bvdesk.learners.selection.criteria import held_out_error, suitable
from bvdesk.learners.selection.select import Select
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.base import Source

MOST_PARTS = 50  # the first so many members or folds are drawn
MOST_ROWS = 1000


def members_of(estimate: Estimate, row: Row, set_number: int) -> Members:
    return refitted(estimate, row, set_number, _members)


def folds_of(estimate: Estimate, row: Row, set_number: int) -> Folds:
    return refitted(estimate, row, set_number, _folds)


def _members(learner: Learner, source: Source, data: LearningSet, seed: int) -> Members:
    fit = learner.fit(data, seed)
    assert isinstance(learner, Committee | Forest) and isinstance(fit, Ensemble) and source.display
    members, points = fit.members[:MOST_PARTS], source.display.points_for(data)
    counts: list[Array] = []
    # The samples depend on the seed alone, so an ensemble that fits nothing draws the same ones.
    fit_ensemble(partial(_count_rows, counts), [len(members)], len(data), learner.bootstrap, seed)
    curves = np.concatenate(list(Fits(members).predict([points] * len(members))))
    return Members(len(fit.members), np.array(counts), curves, fit.predict(points)[0])


def _count_rows(counts: list[Array], samples: Array, _seeds: Sequence[int]) -> Fits:
    counts += [np.bincount(sample, minlength=len(sample))[:MOST_ROWS].copy() for sample in samples]
    return Fits([])


def _folds(learner: Learner, source: Source, data: LearningSet, seed: int) -> Folds:
    criterion = learner.fit(data, seed).explain(0)
    assert isinstance(learner, Select) and isinstance(criterion, Criterion)
    candidates, splits = learner.candidates(), iter(learner.splits(data, seed))
    first = list(islice(splits, MOST_PARTS))
    scores = np.array([held_out_error(candidates, data, [split], seed) for split in first])
    curves = None
    if source.display:
        points, chosen = source.display.points_for(data), candidates[criterion.chosen]
        curves = np.full((len(first), len(points), data.outputs), np.nan)
        for curve, (learning, _) in zip(curves, first, strict=True):
            checkpoint()
            rest = data.take(np.flatnonzero(learning))
            if len(rest) and suitable([chosen], rest):
                curve[:] = chosen.fit(rest, seed).predict(points)[0]
    rows = np.arange(0, len(data), -(-len(data) // MOST_ROWS))
    masks = np.array(first, bool).reshape(len(first), 2, len(data))[..., rows]
    count = len(first) + sum(1 for _ in splits)
    return Folds(count, rows, masks[:, 0], masks[:, 1], scores, criterion, curves)
