"""A task fits one learner to some learning sets. What it returns depends on nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from time import perf_counter

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.rules import RULES
from bvdesk.engine.blas import single_threaded_blas
from bvdesk.engine.gallery import MEASURED_SETS, Exhibit
from bvdesk.engine.plan import Part
from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, fit_variants
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.base import Draw, Stream

TRAINING_CASES = 2000  # of a larger learning set, so many rows give the training error
LARGEST_LOSS = 1e140  # beyond this, the intervals' squares would overflow


@dataclass
class Scored:
    """Variants fitted to one learning set. A variant that failed has a NaN loss."""

    encoded: Array
    loss: Array
    scalars: dict[str, Array]
    exhibit: Exhibit
    failures: dict[int, str] = field(default_factory=dict)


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

    def __call__(self) -> list[list[list[Outcome]]]:
        """By round, then by part."""
        for part in self.parts:
            for variant in part.variants[:1] if part.is_one_path else part.variants:
                variant.load()
        with single_threaded_blas(), np.errstate(all="ignore"):
            return [list(played) for played in zip(*map(self._play_all, self.parts), strict=True)]

    def crashed(self, reason: str) -> list[list[list[Outcome]]]:
        """What the task gives if it takes its process down."""

        def lost(part: Part, index: int) -> Outcome:
            sets = [_failed(part, part.layout.variants, 1, reason) for _ in range(part.source.sets_per_round)]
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
        for play in chain.from_iterable(plays):
            play.fit()
        return [[play.score() for play in in_round] for in_round in plays]

    def _indices(self, part: Part, round: int) -> range:
        repeats = self.sets_per_round // part.source.sets_per_round
        return range(round * repeats, (round + 1) * repeats)


def learner_seed(seed: int, set_number: int, again: bool = False) -> int:
    return int(
        np.random.SeedSequence(seed, spawn_key=(Stream.LEARNER, set_number)).generate_state(2)[int(again)]
    )


class _Play:
    """One round of one part, on its way to an `Outcome`."""

    def __init__(self, part: Part, seed: int, index: int) -> None:
        checkpoint()
        round = part.source.round(index)
        self.variants, self.index, self.cases, self.seconds = part.variants, index, round.cases, 0.0
        self.scorers = [
            _Scorer(part, seed, index * len(round.draws) + position, draw, round.cases)
            for position, draw in enumerate(round.draws)
        ]

    def fit(self) -> None:
        start = perf_counter()
        for scorer in self.scorers:
            scorer.fit_ahead()
        self.seconds = perf_counter() - start

    def score(self) -> Outcome:
        start = perf_counter()
        sets = [scorer.score(self.variants) for scorer in self.scorers]
        return Outcome(self.index, sets, self.cases, self.seconds + perf_counter() - start)


class _Scorer:
    def __init__(self, part: Part, seed: int, number: int, draw: Draw, cases: Array | None) -> None:
        self.part, self.seed, self.number, self.draw, self.cases = part, seed, number, draw, cases
        self.rule = RULES[part.layout.loss]
        self.truth = part.truth.values if cases is None else part.truth.values[..., cases]
        self._ahead: Fit | None = None

    def fit_ahead(self) -> None:
        """Only compiled fits are quick enough to gain. `score` repeats one that fails, and says why."""
        if self.part.is_one_path and self.part.variants[0].is_compiled():
            with suppress(Exception):
                self._ahead = self._fit(self.part.variants)

    def _fit(self, variants: Sequence[Learner]) -> Fit:
        checkpoint()
        return variants[0].fit_path(variants, self.draw.data, learner_seed(self.seed, self.number))

    def score(self, variants: Sequence[Learner]) -> Scored:
        if len(variants) == 1 or self.part.is_one_path:
            try:
                return self._score_together(variants)
            except (Exception, SystemExit) as error:
                if len(variants) == 1:
                    reason = (
                        str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                    )
                    return _failed(self.part, 1, len(self.draw.test_x), reason)
        # One at a time, which also keeps one bad value from spoiling a whole path.
        return _joined([self.score([variant]) for variant in variants])

    def _score_together(self, variants: Sequence[Learner]) -> Scored:
        checkpoint()
        data = self.draw.data
        fit, self._ahead = self._ahead or self._fit(variants), None
        predictions = fit.predict(self.draw.test_x)
        is_number = np.isfinite(predictions.sum(axis=(1, 2))) if data.classes else True
        exhibit = self._exhibit(fit, predictions)
        encoded = self.rule.encode(predictions, self.truth)
        loss = self.rule.mean_loss(encoded, self.truth)
        loss = np.where(is_number & (loss < LARGEST_LOSS), loss, np.nan)
        scalars = {"train_error": self._training_error(fit, data, len(variants))}
        if "variance_own" in self.part.layout.scalars:
            again = fit_variants(variants, data, learner_seed(self.seed, self.number, again=True))
            other = self.rule.encode(again.predict(self.draw.test_x), self.truth)
            scalars["variance_own"] = self.rule.disagreement(encoded, other).mean(axis=1)
        if "variance_leaves" in self.part.layout.scalars:
            stages = np.array([self._stage_variances(variant) for variant in variants])
            scalars["variance_leaves"], scalars["variance_leaves_and_thresholds"] = stages.T
        reason = "its predictions are not finite numbers, or are too large to score"
        failures = dict.fromkeys(np.flatnonzero(np.isnan(loss)).tolist(), reason)
        return Scored(encoded, loss, scalars, exhibit, failures)

    def _training_error(self, fit: Fit, data: LearningSet, variants: int) -> Array:
        if self.part.source.shape.estimand == "variance":  # the cases are not observations of the variance
            return np.full(variants, np.nan)
        if len(data) > TRAINING_CASES:
            data = data.take(np.linspace(0, len(data) - 1, TRAINING_CASES).astype(int))
        observed = data.targets().T[:, None, :]
        return self.rule.mean_loss(self.rule.encode(fit.predict(data.x), observed), observed)

    def _stage_variances(self, tree: Learner) -> list[float]:
        reference, first, second, test_x = self.part.source.companions(self.number)
        stages = tree.variance_stages(reference, learner_seed(self.seed, self.number))
        assert stages is not None
        origin = np.zeros((1, 1, 1))
        pairs = (
            [self.rule.encode(refit(data).predict(test_x), origin) for data in (first, second)]
            for refit in stages
        )
        return [float(self.rule.disagreement(*pair).mean()) for pair in pairs]

    def _exhibit(self, fit: Fit, predictions: Array) -> Exhibit:
        sizes, display = self.part.gallery, self.part.source.display
        curves = watched = None
        if display is not None and self.number < sizes.curve_sets:
            curves = fit.predict(display.points_for(self.draw.data))
        if self.number < sizes.watched_sets and self.cases is None:
            watched = predictions[:, : sizes.watched_cases].copy()
        elif self.number < sizes.watched_sets and self.cases is not None:
            early = self.cases[self.cases < sizes.watched_cases]
            watched = np.full((len(predictions), sizes.watched_cases, predictions.shape[2]), np.nan)
            watched[:, early] = predictions[:, : len(early)]
        measures = fit.all_measures(len(predictions)) if self.number < MEASURED_SETS else {}
        return Exhibit(curves, watched, measures)


def _failed(part: Part, variants: int, cases: int, reason: str) -> Scored:
    rule, outputs = RULES[part.layout.loss], part.layout.outputs
    unknown = np.full(variants, np.nan)
    encoded = rule.encode(np.ones((variants, cases, outputs)), np.zeros((1, 1, 1)))
    failures = dict.fromkeys(range(variants), " ".join(reason.split())[:300])
    return Scored(
        encoded, unknown, dict.fromkeys(part.layout.scalars, unknown), Exhibit(None, None, {}), failures
    )


def _joined(singles: Sequence[Scored]) -> Scored:
    def stacked(arrays: Sequence[Array | None]) -> Array | None:
        present = next((array for array in arrays if array is not None), None)
        if present is None:
            return None
        return np.concatenate(
            [np.full_like(present, np.nan, float) if one is None else one for one in arrays]
        )

    exhibits = [single.exhibit for single in singles]
    names = sorted({name for exhibit in exhibits for name in exhibit.measures})
    return Scored(
        np.concatenate([single.encoded for single in singles], axis=1),
        np.concatenate([single.loss for single in singles]),
        {name: np.concatenate([single.scalars[name] for single in singles]) for name in singles[0].scalars},
        Exhibit(
            stacked([exhibit.curves for exhibit in exhibits]),
            stacked([exhibit.watched for exhibit in exhibits]),
            {name: np.concatenate([one.measures.get(name, [np.nan]) for one in exhibits]) for name in names},
        ),
        {variant: single.failures[0] for variant, single in enumerate(singles) if single.failures},
    )
