"""Fits a learner's variants to a learning set, and scores what they predict."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.rules import RULES
from bvdesk.engine.kept_models import MEASURED_SETS, Exhibit
from bvdesk.engine.plan import Part
from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, fit_variants
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.base import Draw, Stream

TRAINING_CASES = 2000  # of a larger learning set, so many rows give the training error
# What a fit may raise on unlucky data. A user's estimator raises only the first, through `foreign_code`.
FIT_FAILURES = (InputError, np.linalg.LinAlgError)
LARGEST_LOSS = 1e140  # beyond this, the intervals' squares would overflow


@dataclass
class Scored:
    """Variants fitted to one learning set. A variant that failed has a NaN loss."""

    encoded: Array
    loss: Array
    scalars: dict[str, Array]
    exhibit: Exhibit
    failures: dict[int, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()


class Fitted(NamedTuple):
    """A fit, and what it predicts at the test cases, on its own rows, and for drawing."""

    fit: Fit
    tested: Array
    trained: Array | None
    curves: Array | None


def learner_seed(seed: int, set_number: int, again: bool = False) -> int:
    return int(
        np.random.SeedSequence(seed, spawn_key=(Stream.LEARNER, set_number)).generate_state(2)[int(again)]
    )


def fit_together(variants: Sequence[Learner], scorers: Sequence["Scorer"]) -> list[Fitted]:
    part, sets = scorers[0].part, [scorer.draw.data for scorer in scorers]
    fits = variants[0].fit_each(variants, sets, [learner_seed(one.seed, one.number) for one in scorers])
    answer = fits.decide if part.layout.loss == "zero_one" else fits.predict
    tested = answer([scorer.draw.test_x for scorer in scorers])
    trained = answer([scorer.training.x for scorer in scorers if scorer.training is not None])
    display = part.source.display
    drawn = [scorer.draw.data for scorer in scorers if scorer.number < part.gallery.curve_sets]
    curves = answer([display.points_for(data) for data in drawn]) if display else []
    return [Fitted(*own) for own in zip_longest(fits.fits, tested, trained, curves)]


class Scorer:
    def __init__(self, part: Part, seed: int, number: int, draw: Draw, cases: Array | None) -> None:
        self.part, self.seed, self.number, self.draw, self.cases = part, seed, number, draw, cases
        self.rule = RULES[part.layout.loss]
        self.truth = part.truth.values if cases is None else part.truth.values[..., cases]
        self.training = _training_rows(part, draw.data)
        self.ahead: Fitted | None = None

    def audit(self) -> list[str]:
        """The learner's warnings about itself, which the first learning set brings."""
        if self.number:
            return []
        seed, warnings = learner_seed(self.seed, 0), []
        for part in self.part.variants[0].parts():
            with suppress(InputError):  # an estimator that cannot be made: its fits say why
                warnings += part.audit(self.draw.data, seed)
        return warnings

    def score(self, variants: Sequence[Learner]) -> Scored:
        if len(variants) == 1 or self.part.is_one_path:
            try:
                return self._score_together(variants)
            except FIT_FAILURES as error:
                if len(variants) == 1:
                    return failed(self.part, 1, len(self.draw.test_x), str(error))
        # One at a time, which also keeps one bad value from spoiling a whole path.
        return _joined([self.score([variant]) for variant in variants])

    def _score_together(self, variants: Sequence[Learner]) -> Scored:
        checkpoint()
        data = self.draw.data
        fitted, self.ahead = self.ahead or fit_together(variants, [self])[0], None
        predictions = fitted.tested
        is_number = np.isfinite(predictions.sum(axis=(1, 2))) if data.classes else True
        exhibit = self._exhibit(fitted)
        encoded = self.rule.encode(predictions, self.truth)
        loss = self.rule.mean_loss(encoded, self.truth)
        loss = np.where(is_number & (loss < LARGEST_LOSS), loss, np.nan)
        scalars = {"train_error": self._training_error(fitted)}
        if "variance_own" in self.part.layout.scalars:
            again = fit_variants(variants, data, learner_seed(self.seed, self.number, again=True))
            answer = again.decide if self.part.layout.loss == "zero_one" else again.predict
            other = self.rule.encode(answer(self.draw.test_x), self.truth)
            scalars["variance_own"] = self.rule.disagreement(encoded, other).mean(axis=1)
        if "variance_leaves" in self.part.layout.scalars:
            stages = np.array([self._stage_variances(variant) for variant in variants])
            scalars["variance_leaves"], scalars["variance_leaves_and_thresholds"] = stages.T
        reason = "its predictions are not finite numbers, or are too large to score"
        failures = dict.fromkeys(np.flatnonzero(np.isnan(loss)).tolist(), reason)
        return Scored(encoded, loss, scalars, exhibit, failures)

    def _training_error(self, fitted: Fitted) -> Array:
        if self.training is None or fitted.trained is None:
            return np.full(len(fitted.tested), np.nan)
        observed = self.training.targets().T[:, None, :]
        return self.rule.mean_loss(self.rule.encode(fitted.trained, observed), observed)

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

    def _exhibit(self, fitted: Fitted) -> Exhibit:
        sizes, predictions, watched = self.part.gallery, fitted.tested, None
        if self.number < sizes.watched_sets and self.cases is None:
            watched = predictions[:, : sizes.watched_cases].copy()
        elif self.number < sizes.watched_sets and self.cases is not None:
            early = self.cases[self.cases < sizes.watched_cases]
            watched = np.full((len(predictions), sizes.watched_cases, predictions.shape[2]), np.nan)
            watched[:, early] = predictions[:, : len(early)]
        measures = fitted.fit.all_measures(len(predictions)) if self.number < MEASURED_SETS else {}
        return Exhibit(fitted.curves, watched, measures)


def _training_rows(part: Part, data: LearningSet) -> LearningSet | None:
    if part.source.shape.estimand == "variance":  # the cases are not observations of the variance
        return None
    if len(data) > TRAINING_CASES:
        return data.take(np.linspace(0, len(data) - 1, TRAINING_CASES).astype(int))
    return data


def failed(part: Part, variants: int, cases: int, reason: str) -> Scored:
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
