"""The metrics that people report."""

import numpy as np

from bvdesk.decomposition.losses.base import Loss
from bvdesk.engine.diagnosed import METRIC_TITLES
from bvdesk.learning_set import Array


def metrics_of(answers: list[Array], y: Array, weights: Array, has_classes: bool) -> dict[str, float]:
    """Means over repeats, each of (2, cases, outputs): predictions and decisions, NaN where not tested."""
    each = []
    for predicted, decided in answers:
        known = ~np.isnan(predicted[:, 0]) & (weights > 0)
        if known.any():
            measure = _of_classes if has_classes else _of_numbers
            each.append(measure(predicted[known], decided[known], y[known], weights[known]))
    means = {
        name: np.mean([one[name] for one in each if name in one])
        for name in METRIC_TITLES
        if any(name in one for one in each)
    }
    return {name: float(value) for name, value in means.items() if np.isfinite(value)}


def scaled(metrics: dict[str, float], error: float, loss: Loss) -> dict[str, float]:
    """With those that restate the loss moved from the measured size to the full one, where it is `error`."""
    if loss.scores_decisions and "accuracy" in metrics:
        return metrics | {"accuracy": 1 - error}
    if loss.root_title and metrics.get("rmse"):
        ratio = error / metrics["rmse"] ** 2
        moved = {name: value * ratio**0.5 for name, value in metrics.items()}
        return moved | {"r2": 1 - (1 - metrics["r2"]) * ratio} if "r2" in metrics else moved
    return metrics


def _of_numbers(predicted: Array, _decided: Array, y: Array, weights: Array) -> dict[str, float]:
    misses = predicted[:, 0] - y
    squared, spread = (
        np.average(one**2, weights=weights) for one in (misses, y - np.average(y, weights=weights))
    )
    return {
        "rmse": np.sqrt(squared),
        "mae": np.average(np.abs(misses), weights=weights),
        "r2": 1 - squared / spread,
    }


def _of_classes(predicted: Array, decided: Array, y: Array, weights: Array) -> dict[str, float]:
    is_right, present = decided.argmax(axis=1) == y, np.unique(y)
    recalls = [np.average(is_right[y == label], weights=weights[y == label]) for label in present]
    found = {"accuracy": np.average(is_right, weights=weights), "balanced_accuracy": float(np.mean(recalls))}
    if len(present) > 1 and not np.isin(predicted, (0, 1)).all():
        found["auc"] = float(np.mean([_auc(predicted[:, label], y == label, weights) for label in present]))
    return found


def _auc(scores: Array, is_positive: Array, weights: Array) -> float:
    """The chance that a positive case scores above a negative one; a tie counts half."""
    level = np.unique(scores, return_inverse=True)[1]
    positive, negative = np.bincount(level, weights * is_positive), np.bincount(level, weights * ~is_positive)
    return float(positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum()))
