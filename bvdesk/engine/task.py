"""A task fits one learner to some learning sets. What it returns depends on nothing else."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from time import perf_counter
from typing import Any

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.engine.fitting import FIT_FAILURES, Scored, Scorer, failed, fit_together
from bvdesk.engine.plan import Part
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.engine.workers.scikit_settings import scikit_configured
from bvdesk.learning_set import Array


@dataclass
class Outcome:
    """One round of one part."""

    index: int
    sets: list[Scored]
    cases: Array | None
    seconds: float


@dataclass(frozen=True)
class Task:
    parts: tuple[Part, ...]
    seed: int
    rounds: range
    sets_per_round: int  # the most of any part; parts with fewer run more rounds
    scikit_settings: Mapping[str, Any] | None = None

    def __call__(self) -> list[list[list[Outcome]]]:
        """By round, then by part."""
        for part in self.parts:
            for variant in part.variants[:1] if part.is_one_path else part.variants:
                variant.load()
        with single_threaded_blas(), scikit_configured(self.scikit_settings), np.errstate(all="ignore"):
            return [list(played) for played in zip(*map(self._play_all, self.parts), strict=True)]

    def crashed(self, reason: str) -> list[list[list[Outcome]]]:
        """What the task gives if it takes its process down."""

        def lost(part: Part, index: int) -> Outcome:
            sets = [failed(part, part.layout.variants, 1, reason) for _ in range(part.source.sets_per_round)]
            return Outcome(index, sets, None, 0.0)

        return [
            [[lost(part, index) for index in self._indices(part, round)] for part in self.parts]
            for round in self.rounds
        ]

    def one_by_one(self) -> list["Task"]:
        return [replace(self, rounds=range(round, round + 1)) for round in self.rounds]

    def _play_all(self, part: Part) -> list[list[Outcome]]:
        """Every set is drawn, then fitted, then scored: each stage's code stays in the processor's cache."""
        plays = [
            [_Play(part, self.seed, index) for index in self._indices(part, round)] for round in self.rounds
        ]
        if part.is_one_path and part.variants[0].is_compiled():
            _fit_ahead(part, list(chain.from_iterable(plays)))
        return [[play.score() for play in in_round] for in_round in plays]

    def _indices(self, part: Part, round: int) -> range:
        repeats = self.sets_per_round // part.source.sets_per_round
        return range(round * repeats, (round + 1) * repeats)


class _Play:
    """One round of one part, on its way to an `Outcome`."""

    def __init__(self, part: Part, seed: int, index: int) -> None:
        checkpoint()
        round = part.source.round(index)
        self.variants, self.index, self.cases, self.seconds = part.variants, index, round.cases, 0.0
        self.scorers = [
            Scorer(part, seed, index * len(round.draws) + position, draw, round.cases)
            for position, draw in enumerate(round.draws)
        ]

    def score(self) -> Outcome:
        start = perf_counter()
        sets = [scorer.score(self.variants) for scorer in self.scorers]
        seconds = self.seconds + perf_counter() - start
        sets[0].warnings = self.scorers[0].audit()
        return Outcome(self.index, sets, self.cases, seconds)


def _fit_ahead(part: Part, plays: Sequence[_Play]) -> None:
    """Only compiled fits are quick enough to gain. If any fails, `score` repeats each, and says why."""
    start = perf_counter()
    scorers = [scorer for play in plays for scorer in play.scorers]
    with suppress(*FIT_FAILURES):
        for scorer, fitted in zip(scorers, fit_together(part.variants, scorers), strict=True):
            scorer.ahead = fitted
    for play in plays:
        play.seconds = (perf_counter() - start) / len(plays)
