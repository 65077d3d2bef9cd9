"""The metrics that people report."""

import numpy as np

from bvdesk.decomposition.full_size.summary import FullSummary
from bvdesk.engine.diagnosed import METRIC_TITLES
from bvdesk.engine.estimate import Row
from bvdesk.importing import one_importer
from bvdesk.learning_set import Array

MOST_REPEATS, MOST_CASES = 3, 200_000


def metrics_of(row: Row) -> dict[str, float]:
    """Of its out-of-fold predictions. Those that restate the loss are made to agree with its error."""
    summary, loss, error = row.snapshot.summary, row.group.layout.loss, row.terms["error"].value
    assert isinstance(summary, FullSummary)
    metrics = _mean_metrics(row, summary.predictions[:MOST_REPEATS, row.variant, :MOST_CASES])
    if loss.scores_decisions:
        metrics["accuracy"] = 1 - error
        likelihoods = _mean_metrics(row, summary.probabilities[None, row.variant, :MOST_CASES])
        metrics |= {"auc": likelihoods["auc"]} if "auc" in likelihoods else {}
    elif loss.root_title:
        if "r2" in metrics and metrics["rmse"]:
            metrics["r2"] = 1 - (1 - metrics["r2"]) * error / metrics["rmse"] ** 2
        metrics["rmse"] = error**0.5
    return metrics


def baseline_metrics(row: Row) -> dict[str, float]:
    """Of the best constant, on the same cases."""
    constant = row.source.constant
    assert constant is not None
    metrics = _mean_metrics(row, np.tile(constant, (1, min(row.source.case_count, MOST_CASES), 1)))
    if row.baseline and row.group.layout.loss.root_title:
        metrics["rmse"] = row.baseline.value**0.5
    return metrics


def _mean_metrics(row: Row, repeats: Array) -> dict[str, float]:
    """`repeats` is (repeats, the first cases, outputs), NaN where not tested."""
    source, count, each = row.source, repeats.shape[1], []
    y = source.truth[:count].argmax(axis=1) if source.class_names else source.truth[:count, 0]
    weights = np.ones(count) if source.weights is None else source.weights[:count]
    for predicted in repeats:
        known = ~np.isnan(predicted[:, 0]) & (weights > 0)
        if known.sum() > 1:
            measure = _of_classes if source.class_names else _of_numbers
            each.append(measure(predicted[known], y[known], weights[known]))
    values = {name: [one[name] for one in each if name in one] for name in METRIC_TITLES}
    return {name: float(np.mean(own)) for name, own in values.items() if own and np.isfinite(own).all()}


def _of_numbers(predicted: Array, y: Array, weights: Array) -> dict[str, float]:
    with one_importer:
        from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

    scores = {"rmse": root_mean_squared_error, "mae": mean_absolute_error}
    scores |= {"r2": r2_score} if np.ptp(y) else {}
    return {name: score(y, predicted[:, 0], sample_weight=weights) for name, score in scores.items()}


def _of_classes(predicted: Array, y: Array, weights: Array) -> dict[str, float]:
    with one_importer:
        from sklearn.metrics import accuracy_score, recall_score, roc_auc_score

    picked, present = predicted.argmax(axis=1), np.unique(y)
    found = {
        "accuracy": accuracy_score(y, picked, sample_weight=weights),
        "balanced_accuracy": recall_score(y, picked, labels=present, average="macro", sample_weight=weights),
    }
    if len(present) > 1 and not np.isin(predicted, (0, 1)).all():
        found["auc"] = roc_auc_score(y[:, None] == present, predicted[:, present], sample_weight=weights)
    return found
