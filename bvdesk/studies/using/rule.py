"""How probabilities become a decision, and the held-out predictions that such a rule is learnt from."""

from dataclasses import dataclass

import numpy as np

from bvdesk.decomposition.full_size.summary import FullSummary
from bvdesk.engine.estimate import Row
from bvdesk.learning_set import Array
from bvdesk.problems.aims import Sought

LEAST_PROBABILITY = 0.002  # a vote of none is no certainty
PARTS = 5
LEAST_GAIN = 0.01  # of the log loss, for which it is worth calibrating
Line = tuple[float, float]  # the slope and the intercept that are applied to log odds


def held_out(row: Row) -> tuple[Array, Array]:
    """The first repeat's (cases, outputs) predictions, and what was scored of them. NaN where untested."""
    summary = row.snapshot.summary
    assert isinstance(summary, FullSummary)
    scored = summary.predictions[0, row.variant]
    return (
        summary.probabilities[row.variant].astype(float) if row.group.layout.loss.scores_decisions else scored
    ), scored


def log_losses(chances: Array, is_positive: Array) -> Array:
    return np.asarray(-np.log(np.where(is_positive, chances, 1 - chances).clip(LEAST_PROBABILITY)))


def _log_odds(chances: Array) -> Array:
    chances = chances.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.asarray(np.log(chances / (1 - chances)))


def calibrated(chances: Array, line: Line | None) -> Array:
    return (
        chances
        if line is None
        else np.asarray(0.5 + 0.5 * np.tanh((line[0] * _log_odds(chances) + line[1]) / 2))
    )


def _fitted_line(chances: Array, is_positive: Array) -> Line:
    """Platt's scaling, held a little towards leaving the probabilities alone, so that it is finite."""
    from scipy.optimize import minimize

    odds = _log_odds(chances)

    def loss(line: Array) -> tuple[float, Array]:
        scores, shift = line[0] * odds + line[1], line - (1, 0)
        excess = 0.5 + 0.5 * np.tanh(scores / 2) - is_positive
        value = (np.logaddexp(0, scores) - is_positive * scores).sum() + shift @ shift / 2
        return float(value), np.array([excess @ odds, excess.sum()]) + shift

    slope, intercept = minimize(
        loss, (1.0, 0.0), jac=True, method="L-BFGS-B", bounds=((0, None), (None, None))
    ).x
    return float(slope), float(intercept)


def calibration_of(chances: Array, is_positive: Array, lots: Array) -> tuple[Line | None, Array]:
    """The line, if it helps; and each case's probability under a line that was fitted without its lot."""
    known, crossed = ~np.isnan(chances), chances.copy()
    for part in range(PARTS):
        held = lots % PARTS == part
        crossed[held] = calibrated(
            chances[held], _fitted_line(chances[known & ~held], is_positive[known & ~held])
        )
    before, after = (log_losses(one[known], is_positive[known]).sum() for one in (chances, crossed))
    if after < (1 - LEAST_GAIN) * before:
        return _fitted_line(chances[known], is_positive[known]), crossed
    return None, chances


@dataclass(frozen=True)
class Rule:
    """With no cost, a model decides as it was scored. With one, it raises the alarm above the threshold."""

    sought: Sought
    line: Line | None = None

    def probabilities(self, outputs: Array) -> Array:
        """(cases, classes). The other classes share what the sought one leaves."""
        if self.line is None:
            return outputs
        others = outputs + 1e-12
        others[:, self.sought.positive] = 0
        chances = calibrated(outputs[:, self.sought.positive], self.line)
        shared = others * ((1 - chances) / others.sum(axis=1))[:, None]
        shared[:, self.sought.positive] = chances
        return np.asarray(shared)

    def decisions(self, probabilities: Array, scored: Array) -> Array:
        """(cases,) class numbers."""
        if self.sought.miss_cost is None:
            return np.asarray(scored.argmax(axis=1))
        ranked = probabilities.copy()
        ranked[:, self.sought.positive] = np.where(
            ranked[:, self.sought.positive] > self.sought.threshold, 2, -1
        )
        return np.asarray(ranked.argmax(axis=1))
