"""Learning sets for the tests of trees and their ensembles."""

import numpy as np

from bvdesk.learning_set import LearningSet


def friedman(size, seed=0, inputs=6):
    """The inputs are exact in single precision, which is all that scikit-learn's trees see."""
    rng = np.random.default_rng(seed)
    x = rng.integers(2**16, size=(size, inputs)) / 2**16
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return LearningSet(x, y + rng.normal(size=size))


def waveform(size, seed=0):
    rng = np.random.default_rng(seed)
    waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
    y, mix = rng.integers(3, size=size), rng.random((size, 1))
    x = mix * waves[[0, 0, 1]][y] + (1 - mix) * waves[[1, 2, 2]][y] + rng.normal(size=(size, 21))
    return LearningSet(x.astype(np.float32).astype(float), y, classes=3)


def error(predictions, test):
    """The mean squared error or the error rate of (cases, outputs) predictions."""
    if test.classes:
        return np.mean(predictions.argmax(axis=1) != test.y)
    return np.mean((predictions[:, 0] - test.y) ** 2)


def impurity(data, rows):
    """The squared error, or rows × entropy, of these rows."""
    y = data.y[rows]
    if not data.classes:
        return ((y - y.mean()) ** 2).sum()
    counts = np.unique(y, return_counts=True)[1]
    return -(counts * np.log(counts / len(y))).sum()


def cuts(data, column):
    """Every midpoint threshold on one input, and its gain, by brute force."""
    x = data.x[:, column]
    values = np.unique(x)
    thresholds = (values[:-1] + values[1:]) / 2
    remaining = [impurity(data, x <= threshold) + impurity(data, x > threshold) for threshold in thresholds]
    return thresholds, impurity(data, slice(None)) - np.array(remaining)


def best_test(data):
    each = [cuts(data, column) for column in range(data.x.shape[1])]
    column = np.argmax([gains.max() for _, gains in each])
    thresholds, gains = each[column]
    return column, thresholds[gains.argmax()]


def assert_path_equals_refits(variants, data, seed=3):
    path = variants[0].fit_path(variants, data, seed)
    cases = np.concatenate([data.x[:20], (data.x[:40] + data.x[-40:]) / 2])
    predictions = path.predict(cases)
    assert predictions.shape == (len(variants), len(cases), data.outputs)
    for position, variant in enumerate(variants):
        refit = variant.fit(data, seed)
        np.testing.assert_allclose(predictions[position], refit.predict(cases)[0], rtol=1e-12, atol=1e-12)
        assert path.measures(position) == refit.measures(0)
