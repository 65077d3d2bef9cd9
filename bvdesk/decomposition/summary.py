"""From running sums to terms: overall with their uncertainty, and at each test case."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.intervals import Uncertain
from bvdesk.decomposition.tally import GROUPS, Tally
from bvdesk.learning_set import Array


@dataclass(frozen=True)
class Summary:
    """A snapshot that shares no memory with its tally. Every array runs over variants first."""

    terms: Mapping[str, Uncertain]
    pointwise: Mapping[str, Array]  # (variants, cases); NaN at a case that was not tested often enough
    average_model: Array  # (variants, cases, outputs)
    rounds: Array  # that succeeded
    worst_share: Array  # of the summed loss, that the worst round carries


def summarise(tally: Tally) -> Summary:
    with np.errstate(all="ignore"):  # a term that too few sets leave undefined is NaN
        return _Jackknife(tally).summary()


class _Jackknife:
    def __init__(self, tally: Tally) -> None:
        self.tally, self.layout = tally, tally.layout
        self.group_rounds = tally.sums["rounds"]
        self.used = np.flatnonzero(self.group_rounds.any(axis=1))
        end = self.used[-1] + 1 if self.used.size else 1  # untouched groups occupy no memory yet
        self.totals = {name: sums[:end].sum(axis=0) for name, sums in tally.sums.items()}
        self.rounds = self.totals["rounds"]
        self.groups = (self.group_rounds > 0).sum(axis=0)

    def summary(self) -> Summary:
        means = self.tally.means(self.totals)
        pointwise = self.tally.rule.terms(means, self.tally.truth)
        weights = self._weights(self.totals)
        values = self._overall(pointwise, weights, self.totals)
        left_out = {name: np.zeros((self.layout.variants, GROUPS)) for name in values}
        same_cases = {name: np.zeros((self.layout.variants, GROUPS)) for name in values}
        for group in self.used:
            checkpoint()
            for name, (shift, shift_on_same_cases) in self._leave_out(
                group, pointwise, weights, values
            ).items():
                left_out[name][:, group], same_cases[name][:, group] = shift, shift_on_same_cases

        # With groups of unequal size, each squared shift times (M/m − 1) is unbiased for the variance.
        present = self.group_rounds.T > 0
        scale = np.sqrt((self.rounds[:, None] / self.group_rounds.T - 1) / self.groups[:, None])
        # The spread of one round, in the share that the table's finite size keeps from averaging out.
        luck = np.sqrt(self.layout.table_luck * self.rounds[:, None])
        plane = (self.layout.variants, self.layout.cases)
        terms = {
            name: Uncertain(
                value,
                self.groups,
                np.where(present, left_out[name] * scale, 0),
                np.where(present, same_cases[name] * scale * luck, 0),
                self._case_pieces(pointwise.get(name), value, weights),
            )
            for name, value in values.items()
        }
        return Summary(
            terms,
            {name: np.broadcast_to(points, plane) for name, points in pointwise.items()},
            self.tally.rule.average_model(means, self.tally.truth).transpose(1, 2, 0),
            self.rounds,
            self.tally.worst_loss / self.tally.total_loss,
        )

    def _weights(self, sums: Mapping[str, Array]) -> Array | None:
        """Cases count as often as they were tested; one with a single prediction has no variance."""
        if "tested" not in sums:
            return None
        tested = sums["tested"].astype(float)
        usable = np.where(tested * self.layout.sets_per_round >= 2, tested, 0)
        return usable / usable.sum(axis=1, keepdims=True)

    def _overall(
        self, pointwise: Mapping[str, Array], weights: Array | None, sums: Mapping[str, Array]
    ) -> dict[str, Array]:
        values = {name: self._average(points, weights) for name, points in pointwise.items()}
        return values | {name: sums[name] / sums["rounds"] for name in self.layout.scalars}

    def _average(self, points: Array, weights: Array | None) -> Array:
        if weights is None:
            return np.zeros(self.layout.variants) + points.mean(axis=-1)
        return np.vecdot(np.where(weights > 0, points, 0), weights)

    def _leave_out(
        self, group: int, pointwise: Mapping[str, Array], weights: Array | None, values: Mapping[str, Array]
    ) -> dict[str, tuple[Array, Array]]:
        """How far each term moves without one group: as it is, and with the cases' weights held fixed."""
        rest = {name: total - self.tally.sums[name][group] for name, total in self.totals.items()}
        rest_pointwise = self.tally.rule.terms(self.tally.means(rest), self.tally.truth)
        rest_weights = self._weights(rest)
        rest_values = self._overall(rest_pointwise, rest_weights, rest)
        fixed = dict(rest_values)
        if rest_weights is not None:
            for name, points in rest_pointwise.items():
                fixed[name] = self._average(np.where(rest_weights > 0, points, pointwise[name]), weights)
        return {name: (value - rest_values[name], value - fixed[name]) for name, value in values.items()}

    def _case_pieces(self, points: Array | None, value: Array, weights: Array | None) -> Array:
        cases = self.layout.cases
        if points is None or cases == 1:
            return np.zeros((self.layout.variants, 0))
        if weights is None:
            return (points - value[:, None]) * (1 / np.sqrt(cases * (cases - 1)))
        return np.where(weights > 0, (points - value[:, None]) * weights, 0)
