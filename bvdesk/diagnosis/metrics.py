"""The metrics that people report."""

import numpy as np

from bvdesk.decomposition.losses.base import Loss
from bvdesk.engine.diagnosed import METRIC_TITLES
from bvdesk.importing import one_importer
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
    with one_importer:
        from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

    scores = {"rmse": root_mean_squared_error, "mae": mean_absolute_error}
    scores |= {"r2": r2_score} if np.ptp(y) else {}
    return {name: score(y, predicted[:, 0], sample_weight=weights) for name, score in scores.items()}


def _of_classes(predicted: Array, decided: Array, y: Array, weights: Array) -> dict[str, float]:
    with one_importer:
        from sklearn.metrics import accuracy_score, recall_score, roc_auc_score

    picked, present = decided.argmax(axis=1), np.unique(y)
    found = {
        "accuracy": accuracy_score(y, picked, sample_weight=weights),
        "balanced_accuracy": recall_score(y, picked, labels=present, average="macro", sample_weight=weights),
    }
    if len(present) > 1 and not np.isin(predicted, (0, 1)).all():
        found["auc"] = roc_auc_score(y[:, None] == present, predicted[:, present], sample_weight=weights)
    return found
