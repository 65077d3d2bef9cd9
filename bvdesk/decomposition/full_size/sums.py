"""Running sums over the folds of a cross-validation. They take a few numbers for each row of the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import inf, prod

import numpy as np

from bvdesk.decomposition.accumulator import fill
from bvdesk.decomposition.layout import GROUPS, Layout
from bvdesk.decomposition.predictions import Scores
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import PROBED_ROUNDS, Array, Companions

KEPT_CELLS = 1_000_000  # of out-of-fold predictions, unless the first repeat alone has more
KEPT_REPEATS = 10


class Probe(IntEnum):
    """The means that a round with companions adds, over the cases that those are tested on."""

    ERROR = 0  # of the fold's own model
    QUARTER_ERROR = 1
    HALF_ERROR = 2
    NEARLY_ERROR = 3
    # Disagreements:
    QUARTERS = 4
    HALVES = 5
    RESAMPLES = 6
    NESTED_HALF = 7  # of a half and of most of that half
    NESTED_WHOLE = 8  # of the fold's own set and of most of it


@dataclass(frozen=True)
class FoldLayout(Layout):
    """The shapes of a `FoldAccumulator`'s sums."""

    folds: int = 10  # in a repeat
    fold_share: float = 0.9  # of the full size, that a fold learns from
    rows_per_input: float = inf  # at the full size

    @property
    def error_left(self) -> float:
        """The share of a fold's error that least squares has at the full size. Its law is N / (N − p)."""
        spare = 1 - 1 / (self.rows_per_input * self.fold_share)
        return spare / (1 - 1 / self.rows_per_input) if spare > 0 else 1.0

    @property
    def kept_repeats(self) -> int:
        return max(1, min(KEPT_REPEATS, KEPT_CELLS // (self.variants * self.cases * self.outputs)))

    def shapes(self) -> dict[str, tuple[tuple[int, ...], type]]:
        variants, plane = (self.variants,), (self.variants, self.cases)
        shapes: dict[str, tuple[tuple[int, ...], type]] = {
            "rounds": (variants, np.float64),
            "asked": ((self.cases,), np.float32),  # how often a case was in a fold
            "tested": (plane, np.float32),  # how often that fold's fit succeeded
            "loss": (plane, np.float64),
            "first": ((self.loss.channels(self.outputs), *plane), self.loss.dtype),
            "pairs": (plane, np.float32),
            "disagreement": (plane, np.float64),  # of those pairs of quarters
            "by_repeat": ((2, GROUPS, *variants), np.float64),  # the loss, and its weight
            "probes": ((PROBED_ROUNDS, len(Probe), *variants), np.float64),
            "predictions": ((self.kept_repeats, *plane, self.outputs), np.float64),
        }
        if self.loss.scores_decisions:
            shapes["votes"] = shapes["first"]  # of the companions
            shapes["probabilities"] = ((*plane, self.outputs), np.float32)  # of the first repeat
        if self.has_diversity:
            shapes["diversity"] = (plane, np.float64)
        return shapes | dict.fromkeys(self.scalars, (variants, np.float64))

    def bytes(self) -> int:
        return sum(prod(shape) * np.dtype(kind).itemsize for shape, kind in self.shapes().values())

    def summary_bytes(self) -> int:
        at_cases = self.loss.term_count + (2 + self.kept_repeats) * self.outputs
        return 8 * self.variants * at_cases * self.cases


class FoldAccumulator:
    """Sums each fold's scored predictions, and what its companions show."""

    def __init__(self, layout: FoldLayout, truth: Truth) -> None:
        self.layout, self.truth, self.loss = layout, truth, layout.loss
        self.sums: dict[str, Array] = {
            name: np.full(shape, np.nan if name in ("probes", "predictions", "probabilities") else 0, kind)
            for name, (shape, kind) in layout.shapes().items()
        }

    def state(self) -> dict[str, Array]:
        return self.sums

    def restore(self, arrays: Mapping[str, Array]) -> None:
        fill(self.sums, arrays)

    def add(self, index: int, sets: Sequence[Scores]) -> None:
        """Adds round `index`. A variant whose fit failed is left out."""
        (own,), sums, repeat = sets, self.sums, index // self.layout.folds
        cases, succeeded = own.cases, ~np.isnan(own.loss)
        assert cases is not None and own.predicted is not None

        def known(values: Array) -> Array:
            return np.where(succeeded[:, None], values, 0)

        losses, weights = self._losses(own.encoded, cases), self._weights(cases)
        sums["rounds"] += succeeded
        sums["asked"][cases] += 1
        sums["tested"][:, cases] += succeeded[:, None]
        sums["loss"][:, cases] += known(losses)
        sums["first"][..., cases] += known(own.encoded)
        sums["by_repeat"][:, repeat % GROUPS] += known(losses) @ weights, succeeded * weights.sum()
        if own.diversity is not None:
            sums["diversity"][:, cases] += known(own.diversity)
        for name, values in own.scalars.items():
            sums[name] += np.where(succeeded, values, 0)
        if repeat < self.layout.kept_repeats:
            sums["predictions"][repeat][:, cases] = np.where(succeeded[:, None, None], own.predicted, np.nan)
        if repeat == 0 and "probabilities" in sums:
            sums["probabilities"][:, cases] = own.probabilities
        if own.companions:
            self._add_companions(sums["probes"][index], own, losses)

    def _add_companions(self, probes: Array, own: Scores, own_losses: Array) -> None:
        """A mean is NaN if one of its fits failed."""
        sums, quarters = self.sums, own.companions[Companions.QUARTERS]
        cases = quarters[0].cases
        assert cases is not None
        weights = self._weights(cases)

        def mean(values: Array, *fits: Scores) -> Array:
            return np.asarray(values @ weights / weights.sum() + sum(0 * one.loss for one in fits))

        def error(*fits: Scores) -> Array:
            return np.asarray(np.mean([mean(self._losses(one.encoded, cases), one) for one in fits], axis=0))

        def gaps(first: Scores, second: Scores) -> Array:
            return self.loss.disagreement(first.encoded[..., : len(cases)], second.encoded)

        def disagreement(*pair: Scores) -> Array:
            return mean(gaps(*pair), *pair)

        probes[Probe.ERROR] = mean(own_losses[:, : len(cases)], own)
        probes[Probe.QUARTER_ERROR], probes[Probe.QUARTERS] = error(*quarters), disagreement(*quarters)
        if resamples := own.companions.get(Companions.RESAMPLES):
            probes[Probe.RESAMPLES] = disagreement(*resamples)
        if halves := own.companions.get(Companions.HALVES):
            nearly_whole, nearly_half = own.companions[Companions.NEARLY]
            probes[Probe.HALF_ERROR], probes[Probe.HALVES] = error(*halves), disagreement(*halves)
            probes[Probe.NEARLY_ERROR] = error(nearly_whole)
            probes[Probe.NESTED_WHOLE] = disagreement(own, nearly_whole)
            probes[Probe.NESTED_HALF] = disagreement(halves[0], nearly_half)
        # Where the variance lies is read from the largest pair that can be had at every case.
        is_sound = ~np.isnan(quarters[0].loss + quarters[1].loss)[:, None]
        sums["pairs"][:, cases] += is_sound
        sums["disagreement"][:, cases] += np.where(is_sound, gaps(*quarters), 0)
        for one in (one for fits in own.companions.values() for one in fits if "votes" in sums):
            sums["votes"][..., cases] += one.encoded * ~np.isnan(one.loss)[:, None]

    def _losses(self, encoded: Array, cases: Array) -> Array:
        return self.loss.of_encoded(encoded, Truth(self.truth.values[..., cases], known=False))

    def _weights(self, cases: Array) -> Array:
        return np.ones(len(cases)) if self.truth.weights is None else np.asarray(self.truth.weights[cases])
