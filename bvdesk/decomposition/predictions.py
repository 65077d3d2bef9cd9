"""Predictions, whoever made them, and their scores under a loss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array, Companions

LARGEST_LOSS = 1e140  # beyond this, the intervals' squares would overflow


@dataclass(frozen=True)
class Predictions:
    """What the variants of one learner predict, having learnt from one learning set."""

    values: Array  # (variants, cases, outputs): numbers, or class probabilities
    cases: Array | None = None  # which of the test cases; None means all
    failures: Mapping[int, str] = field(default_factory=dict)  # why a variant's values are NaN
    # For the training error: the predictions for the set's own rows, and those rows' (rows, outputs) targets.
    on_own_rows: tuple[Array, Array] | None = None
    # For the sources of variance, by term: the same cases after one more fit; and after two refits.
    repeated: Mapping[str, Array] = field(default_factory=dict)
    refitted: Mapping[str, Sequence[Array]] = field(default_factory=dict)
    diversity: Array | None = None  # (variants, cases): an ensemble's members' mean loss against it
    probabilities: Array | None = None  # behind `values`, where those are a fold's bare decisions


@dataclass(frozen=True)
class Scores:
    """Predictions in the form that the accumulator adds. A variant that failed has a NaN loss."""

    encoded: Array  # (channels, variants, cases)
    loss: Array  # (variants,)
    scalars: Mapping[str, Array]  # each (variants,)
    cases: Array | None
    failures: Mapping[int, str]
    diversity: Array | None = None  # (variants, cases)
    # Only of a fold of a cross-validation: the predictions as they were, and its companions' scores.
    predicted: Array | None = None
    probabilities: Array | None = None
    companions: Mapping[Companions, Sequence["Scores"]] = field(default_factory=dict)

    @classmethod
    def joined(cls, singles: Sequence["Scores"]) -> "Scores":
        """Of variants that were scored one by one."""
        diversities = [one.diversity for one in singles if one.diversity is not None]
        return cls(
            np.concatenate([one.encoded for one in singles], axis=1),
            np.concatenate([one.loss for one in singles]),
            {name: np.concatenate([one.scalars[name] for one in singles]) for name in singles[0].scalars},
            singles[0].cases,
            {variant: one.failures[0] for variant, one in enumerate(singles) if one.failures},
            np.concatenate(diversities) if diversities else None,
        )


def score(predictions: Predictions, layout: Layout, truth: Truth) -> Scores:
    """It needs no accumulator, so workers do it in parallel. It overwrites the predictions' arrays."""
    loss, values, cases = layout.loss, predictions.values, predictions.cases
    targets = truth.values if cases is None else truth.values[..., cases]
    scalars = dict.fromkeys(layout.scalars, np.full(len(values), np.nan))
    if loss.clipping:
        scalars["clipped"] = loss.clipped(values).mean(axis=(1, 2))
    is_number = loss.is_quadratic or np.isfinite(values.sum(axis=(1, 2)))  # a quadratic loss shows it anyway
    encoded = loss.encode(values, targets)
    mean_loss, failures = checked_loss(np.where(is_number, loss.mean_loss(encoded, targets), np.nan))
    if predictions.on_own_rows:
        fitted, observed = predictions.on_own_rows[0], predictions.on_own_rows[1].T[:, None, :]
        scalars["train_error"] = loss.mean_loss(loss.encode(fitted, observed), observed)
    for name, other in predictions.repeated.items():
        scalars[name] = _case_mean(loss.disagreement(encoded, loss.encode(other, targets)), truth, cases)
    for name, pair in predictions.refitted.items():
        disagreement = loss.disagreement(*(loss.encode(one, np.zeros((1, 1, 1))) for one in pair))
        scalars[name] = disagreement.mean(axis=1)
    return Scores(
        encoded, mean_loss, scalars, cases, {**failures, **predictions.failures}, predictions.diversity
    )


def checked_loss(mean_loss: Array) -> tuple[Array, dict[int, str]]:
    """The (variants,) losses, NaN where they cannot be summed, and why those variants failed."""
    is_sound = mean_loss < LARGEST_LOSS
    if is_sound.all():
        return mean_loss, {}
    reason = "its predictions are not finite numbers, or are too large to score"
    return np.where(is_sound, mean_loss, np.nan), dict.fromkeys(np.flatnonzero(~is_sound).tolist(), reason)


def _case_mean(values: Array, truth: Truth, cases: Array | None) -> Array:
    if truth.weights is None:
        return np.asarray(values.mean(axis=1))
    weights = truth.weights if cases is None else truth.weights[cases]
    return np.asarray(values @ weights / weights.sum() if weights.any() else values.mean(axis=1))
