"""A task fits one learner to some learning sets, and scores it. What it returns depends on nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.predictions import Predictions, Scores, score
from bvdesk.engine.fit import FitFailed, ScikitSettings, failures_reported, fit_guard, learner_seed
from bvdesk.engine.group_totals import RoundResult
from bvdesk.engine.kept_models import KeptModel
from bvdesk.engine.plan import VariantGroup
from bvdesk.engine.predicting import Fitted, NumberedSet, companion_scores, failed_fit, fit_and_predict
from bvdesk.engine.weight_space import WeightSpace
from bvdesk.errors import InputError
from bvdesk.findings import Finding
from bvdesk.learners.base import Learner

# By the task's round, then by group. A group with fewer sets a round has two rounds of its own in each.
TaskResults = list[list[list[RoundResult]]]


@dataclass(frozen=True)
class Task:
    """Some rounds of one learner. Call it on any thread, process or machine."""

    groups: tuple[VariantGroup, ...]
    seed: int
    rounds: range
    sets_per_round: int  # the most of any group
    scikit_settings: ScikitSettings = None

    def __call__(self) -> TaskResults:
        learners = (
            one for group in self.groups for one in group.variants[: 1 if group.is_one_path else None]
        )
        with fit_guard(learners, self.scikit_settings):
            return self._arranged([self._results(group) for group in self.groups])

    def crashed(self, reason: str) -> TaskResults:
        """What the task gives if it takes its process down."""

        def lost(group: VariantGroup, index: int) -> RoundResult:
            sets, cases = range(group.source.sets_per_round), None
            if group.source.folds:  # which cases were missed decides whether the learner is ranked
                cases = group.source.round(index).cases
            return _scored(
                group, index, [[failed_fit(group, len(group.variants), cases, reason)] for _ in sets]
            )

        with np.errstate(all="ignore"):
            return self._arranged([[lost(group, at) for at in self._indices(group)] for group in self.groups])

    def one_by_one(self) -> list["Task"]:
        return [replace(self, rounds=range(round, round + 1)) for round in self.rounds]

    def _indices(self, group: VariantGroup) -> range:
        repeats = self.sets_per_round // group.source.sets_per_round
        return range(self.rounds.start * repeats, self.rounds.stop * repeats)

    def _arranged(self, by_group: Sequence[list[RoundResult]]) -> TaskResults:
        count = len(self.rounds)
        return [
            [own[at * len(own) // count : (at + 1) * len(own) // count] for own in by_group]
            for at in range(count)
        ]

    def _results(self, group: VariantGroup) -> list[RoundResult]:
        """Every set is drawn, then fitted, then scored: each stage's code stays in the processor's cache."""
        rounds = {index: _draw_round(group, index) for index in self._indices(group)}
        if group.weight_space:
            return _in_weight_space(group, group.weight_space, [sets[0] for sets in rounds.values()])
        start, together = perf_counter(), {}
        if group.is_fitted_together:  # if any fit fails, each is repeated alone, and says why
            sets = [one for own in rounds.values() for one in own]
            with suppress(FitFailed):
                all_fitted = fit_and_predict(group, group.variants, sets, self.seed)
                together = {one.number: [fitted] for one, fitted in zip(sets, all_fitted, strict=True)}
        shared_seconds, results = (perf_counter() - start) / len(rounds), []
        for index, sets in rounds.items():
            start = perf_counter()
            fits = [together.get(one.number) or self._fit(group, group.variants, one) for one in sets]
            result = _scored(group, index, fits)
            if sets[0].companions:
                companions = companion_scores(group, sets[0], self.seed)
                result = replace(result, scores=[replace(result.scores[0], companions=companions)])
            seconds = shared_seconds + perf_counter() - start
            results.append(replace(result, seconds=seconds, findings=self._audit(group, sets[0])))
        return results

    def _fit(self, group: VariantGroup, variants: Sequence[Learner], one: NumberedSet) -> list[Fitted]:
        """One item for all the variants, or one for each."""
        checkpoint()
        if len(variants) == 1 or group.is_one_path:
            try:
                return fit_and_predict(group, variants, [one], self.seed)
            except FitFailed as error:
                if len(variants) == 1:
                    return [failed_fit(group, 1, one.cases, str(error))]
        # One at a time, which also keeps one bad value from spoiling a whole path.
        return [self._fit(group, [variant], one)[0] for variant in variants]

    def _audit(self, group: VariantGroup, one: NumberedSet) -> list[Finding]:
        """The learner's warnings about itself, which the first learning set brings."""
        warnings = []
        for learner in () if one.number else group.variants[0].parts():
            with suppress(InputError):  # an estimator that cannot be made: its fits say why
                warnings += learner.audit(one.draw.data, learner_seed(self.seed, 0))
        return [Finding("estimator", sentence) for sentence in warnings]


def _draw_round(group: VariantGroup, index: int) -> list[NumberedSet]:
    checkpoint()
    round = group.source.round(index)
    first = index * len(round.draws)
    return [
        NumberedSet(draw, number, round.cases, round.companions)
        for number, draw in enumerate(round.draws, first)
    ]


def _in_weight_space(
    group: VariantGroup, space: WeightSpace, sets: Sequence[NumberedSet]
) -> list[RoundResult]:
    """Each round has one set. If any fit fails, each is repeated alone, and says why."""
    start = perf_counter()
    try:
        with failures_reported():
            scored = space.scored([one.draw.data for one in sets], sets[0].number, group.kept_sizes)
    except FitFailed as error:
        if len(sets) == 1:
            return [
                _scored(group, sets[0].number, [[failed_fit(group, len(group.variants), None, str(error))]])
            ]
        return [result for one in sets for result in _in_weight_space(group, space, [one])]
    seconds = (perf_counter() - start) / len(sets)
    return [
        RoundResult(one.number, [scores], [model], seconds)
        for one, (scores, model) in zip(sets, scored, strict=True)
    ]


def _as_they_were(variants: Sequence[Predictions], group: VariantGroup) -> dict[str, Any]:
    """What a fold's `Scores` keep of its predictions, which scoring overwrites."""
    kept = {"predicted": np.concatenate([one.values for one in variants])}
    if group.layout.loss.scores_decisions:
        each = [one.values if one.probabilities is None else one.probabilities for one in variants]
        kept["probabilities"] = np.concatenate(each)
    return kept


def _scored(group: VariantGroup, index: int, sets: Sequence[Sequence[Fitted]]) -> RoundResult:
    all_scores, all_models = [], []
    for fits in sets:
        kept = _as_they_were([one for one, _ in fits], group) if group.source.folds else {}
        scores = [score(predictions, group.layout, group.truth) for predictions, _ in fits]
        joined = scores[0] if len(fits) == 1 else Scores.joined(scores)
        all_scores.append(replace(joined, **kept) if kept else joined)
        all_models.append(fits[0][1] if len(fits) == 1 else KeptModel.joined([model for _, model in fits]))
    return RoundResult(index, all_scores, all_models)
