"""What a view needs that running sums cannot give. It names that in a request, which `refit` serves."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, is_dataclass, replace
from functools import partial
from itertools import islice
from threading import Lock
from typing import Any, Generic, cast
from weakref import ref

import numpy as np
from cachetools import LRUCache, cached

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.losses.catalogue import chosen_loss
from bvdesk.engine.driver import finish
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.fit import FitFailed, Found, fit_once, learner_seed
from bvdesk.engine.group_totals import truth_of
from bvdesk.engine.kept_models import CELLS, LISTED_SETS
from bvdesk.engine.plan import Plan, make_plan, needs_process
from bvdesk.engine.run import Run
from bvdesk.engine.sweep import Position, Sweep
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Fits, Learner, Trait, fit_variants
from bvdesk.learners.ensembles.bagging import Committee, Ensemble, fit_ensemble
from bvdesk.learners.ensembles.forests import Forest
from bvdesk.learners.explanations import Criterion, Folds, Members, RefittedModel
from bvdesk.learners.selection.criteria import held_out_error, suitable
from bvdesk.learners.selection.select import Select
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.base import Source
from bvdesk.problems.own_set import OwnSet

REMEMBERED_BYTES = 25_000_000
MOST_PARTS = 50  # the first so many members or folds are drawn
MOST_ROWS = 1000


@dataclass(frozen=True)
class Request(Generic[Found]):
    """Something to find out about a row of results by fitting its learner again."""

    def found(self, plan: Plan, row: Row) -> Found:
        raise NotImplementedError

    def key(self, plan: Plan, row: Row) -> Hashable:
        """Equal where what is found is equal."""
        # A live estimator's description does not say all that it is, so it is known by the work's store.
        index = row.learner_index
        owner = plan.learners[index].key if plan.origin.can_continue else (ref(plan.tables), index)
        return self, owner, row.position


def refit(estimate: Estimate, row: Row, request: Request[Found]) -> Found:
    """Serves a request, from memory if it was made before. It changes nothing of the estimate."""
    if not estimate.plan.has_inputs:
        raise estimate.origin.refusal("its models cannot be fitted again for this view")
    if not estimate.plan.can_refit(row.settings):
        raise InputError("This needs a refit of a model that may not be imported.")
    checkpoint()
    return cast(Found, _remembered(request, estimate.plan, row))


def _bytes_of(found: object) -> int:
    """Roughly: a dataclass counts with the arrays in it, and in those that it holds."""
    if is_dataclass(found):
        return 20_000 + sum(map(_bytes_of, vars(found).values()))
    return 1000 + (found.nbytes if isinstance(found, np.ndarray) else 0)


@cached(LRUCache(REMEMBERED_BYTES, _bytes_of), lambda request, *of: request.key(*of), Lock())
def _remembered(request: Request[Any], plan: Plan, row: Row) -> object:
    return request.found(plan, row)


def _fitted(plan: Plan, row: Row, data: LearningSet, number: int, read: Callable[[Fit], Found]) -> Found:
    """As the run fits its learning set of that number."""
    planned, is_isolated = plan.learners[row.learner_index], needs_process(row.settings, row.source)
    seed = learner_seed(planned.seed, number)
    return fit_once(row.settings, data, seed, read, planned.scikit_settings, is_isolated)


@dataclass(frozen=True)
class OfSet(Request[Found]):
    """A request about the model of one learning set. A subclass says what to `read` from the fit."""

    set_number: int

    def found(self, plan: Plan, row: Row) -> Found:
        number, data = self.set_number, row.source.learning_set(self.set_number)
        read = partial(self.read, row.settings, row.source, data, learner_seed(plan.experiment.seed, number))
        try:
            return _fitted(plan, row, data, number, read)
        except FitFailed as failure:
            raise InputError(f"The fit to learning set {number + 1} failed: {failure}") from None

    def read(self, learner: Learner, source: Source, data: LearningSet, seed: int, fit: Fit) -> Found:
        raise NotImplementedError


class ModelOf(OfSet[RefittedModel]):
    """Its coefficients, tree or criterion, and its curve."""

    def read(self, learner: Learner, source: Source, data: LearningSet, seed: int, fit: Fit) -> RefittedModel:
        explanation = fit.explain(0)
        if explanation is None and learner.has(Trait.USERS_CODE):
            from bvdesk.learners.scikit.coefficients import coefficients_of

            explanation = coefficients_of(fit, data)
        curve = fit.predict(source.display.points_for(data))[0] if source.display else None
        return RefittedModel(explanation, curve)


class EstimatesAndTruths(OfSet[Array]):
    """(2, candidates): what a validation estimates for each, and the true error of its model of the whole
    set.
    """

    def read(self, learner: Learner, source: Source, data: LearningSet, seed: int, fit: Fit) -> Array:
        criterion = fit.explain(0)
        assert isinstance(learner, Select) and isinstance(criterion, Criterion)
        loss, truths = chosen_loss(None, bool(data.classes), -np.inf), np.full(len(criterion.scores), np.nan)
        usable = np.flatnonzero(np.isfinite(criterion.scores))
        if usable.size:
            models = fit_variants([learner.candidates()[at] for at in usable], data, seed)
            truths[usable] = loss.at_cases(models.decide(source.test_inputs), truth_of(source)).mean(axis=1)
        return np.array([np.where(np.isfinite(criterion.scores), criterion.scores, np.nan), truths])


class MembersOf(OfSet[Members]):
    """The members of an ensemble."""

    def read(self, learner: Learner, source: Source, data: LearningSet, seed: int, fit: Fit) -> Members:
        assert isinstance(learner, Committee | Forest) and isinstance(fit, Ensemble) and source.display
        members, points = fit.members[:MOST_PARTS], source.display.points_for(data)
        counts: list[Array] = []

        def count_rows(samples: Array, _seeds: Sequence[int]) -> Fits:
            counts.extend(np.bincount(sample, minlength=len(sample))[:MOST_ROWS].copy() for sample in samples)
            return Fits([])

        # The samples depend on the seed alone, so an ensemble that fits nothing draws the same ones.
        fit_ensemble(count_rows, [len(members)], len(data), learner.bootstrap, seed)
        curves = np.concatenate(list(Fits(members).predict([points] * len(members))))
        return Members(len(fit.members), np.array(counts), curves, fit.predict(points)[0])


class FoldsOf(OfSet[Folds]):
    """The folds of a selection by validation."""

    def read(self, learner: Learner, source: Source, data: LearningSet, seed: int, fit: Fit) -> Folds:
        criterion = fit.explain(0)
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


@dataclass(frozen=True)
class FitToPoints(Request[Array]):
    """The (display points, outputs) curve through points placed by hand. It may raise `FitFailed`."""

    points: OwnSet

    def found(self, plan: Plan, row: Row) -> Array:
        source = row.source
        assert source.display is not None
        data = source.set_of(*source.own_points(self.points))
        if reason := row.settings.refusal(replace(source.shape, learning_size=len(data))):
            raise FitFailed(f"it {reason}")
        return _fitted(plan, row, data, 0, partial(_answers, source.display.points_for(data), False))


def _answers(x: Array, decides: bool, fit: Fit) -> Array:
    return np.asarray((fit.decide if decides else fit.predict)(x)[0])


@dataclass(frozen=True)
class CandidateErrors(Request[list[float]]):
    """The expected error of each value that a selection procedure chooses from, over at most so many sets."""

    most_sets: int

    def found(self, plan: Plan, row: Row) -> list[float]:
        source, experiment = row.source, self._experiment(plan, row)
        if source.folds:  # only the errors are wanted
            source = source.at_full_size(source.shape.learning_size, has_companions=False)
        candidates = make_plan(experiment, plan.tables, plan.allowed_imports, True, {Position(): source})
        return [one.terms["error"].value for one in finish(Run(candidates), usable_cores()).rows]

    def key(self, plan: Plan, row: Row) -> Hashable:
        """Procedures with the same candidates share them."""
        return repr(self._experiment(plan, row)), row.source.table and row.source.table.fingerprint

    def _experiment(self, plan: Plan, row: Row) -> Experiment:
        select = row.selection
        assert select is not None
        return plan.experiment.changed(
            problem=row.source.problem,
            learning_size=row.source.shape.learning_size,
            learning_sets=min(plan.experiment.learning_sets, self.most_sets),
            precision=None,
            variance_sources=False,
            learners=[select.base],
            sweep=Sweep(parameter=select.parameter, values=select.values),
        )


@dataclass(frozen=True)
class _RoundAt(Request[Array]):
    """One round's (sets, cases, outputs) predictions at some cases. NaN where there is none."""

    index: int
    block: range

    def found(self, plan: Plan, row: Row) -> Array:
        source, block, round = row.source, self.block, row.source.round(self.index)
        cases = np.arange(source.case_count) if round.cases is None else round.cases
        wanted = np.flatnonzero((block.start <= cases) & (cases < block.stop))
        values = np.full((len(round.draws), len(block), max(1, source.shape.classes)), np.nan)
        for at, draw in enumerate(round.draws if wanted.size else ()):
            read = partial(_answers, draw.test_x[wanted], plan.loss.scores_decisions)
            with suppress(FitFailed):  # the run has counted and reported it
                number = self.index * len(round.draws) + at
                values[at, cases[wanted] - block.start] = _fitted(plan, row, draw.data, number, read)
        return values


def predictions_at(estimate: Estimate, row: Row, case: int) -> Array | None:
    """(sets, outputs), of the first sets; NaN where one was not tested there. None if they cannot be had."""
    if (kept := row.kept_at(case)) is not None:
        return kept
    if not estimate.plan.can_refit(row.settings):
        return None
    source, outputs = row.source, row.source.truth.shape[1]
    # The case's neighbours are predicted too, so that the next pick takes no fit.
    width = max(1, CELLS // (LISTED_SETS * outputs))
    first = case - case % width
    block = range(first, min(first + width, source.case_count))
    rounds = range(min(row.sets, LISTED_SETS) // source.sets_per_round)
    found = (refit(estimate, row, _RoundAt(index, block))[:, case - first] for index in rounds)
    return np.concatenate([np.empty((0, outputs)), *found])
