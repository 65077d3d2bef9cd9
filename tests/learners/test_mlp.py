from threading import Event

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.learners.base import fit_variants
from bvdesk.learners.networks import training
from bvdesk.learners.networks.kernel import Batch, Objective, loss_and_gradient, tanh
from bvdesk.learners.networks.mlp import Network
from bvdesk.learners.networks.training import forward, initial_weights, is_connection
from bvdesk.learning_set import LearningSet
from tests.chance import SEED, exceeds, mean_of

GRID = np.linspace(-1, 1, 50)[:, None]


def noisy_wave(seed, rows=40):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, 1))
    return LearningSet(x, np.sin(3 * x[:, 0]) + 0.3 * rng.normal(size=rows))


def plain_loss(weights, sizes, x, targets, decay):
    outputs = forward(sizes, weights, x.T).T
    misfit = (
        -(targets * log_softmax(outputs, axis=1)).sum()
        if sizes[-1] > 1
        else ((outputs - targets) ** 2).sum() / 2
    )
    return misfit + decay / 2 * (is_connection(sizes) * weights**2).sum()


def test_the_vectorised_tanh_is_the_librarys():
    points = [*np.linspace(-25, 25, 2001), 1e-200, np.inf, -np.inf, np.nan]
    np.testing.assert_allclose([tanh(point) for point in points], np.tanh(points), rtol=1e-14)


@pytest.mark.parametrize("sizes", [(1, 3, 1), (6, 5, 5, 1), (9, 4, 3), (2, 2, 2, 5), (10, 11, 7)])
@pytest.mark.parametrize("rows", [7, 600])
def test_the_gradient_agrees_with_finite_differences_of_the_plain_loss(sizes, rows):
    rng, sizes = np.random.default_rng(0), np.array(sizes)
    x, weights = rng.normal(size=(rows, sizes[0])), initial_weights(sizes, rng)
    softmax = bool(sizes[-1] > 1)
    targets = np.eye(sizes[-1])[rng.integers(sizes[-1], size=rows)] if softmax else rng.normal(size=(rows, 1))
    gradient = np.empty_like(weights)
    objective = Objective(sizes, 0.7 * is_connection(sizes), softmax)
    loss = loss_and_gradient(objective, Batch.of(x, targets), weights, gradient)
    rest = (sizes, x, targets, 0.7)
    differences = [
        (plain_loss(weights + step, *rest) - plain_loss(weights - step, *rest)) / 2e-5
        for step in 1e-5 * np.eye(len(weights))
    ]
    assert loss == pytest.approx(plain_loss(weights, *rest), rel=1e-12)
    np.testing.assert_allclose(gradient, differences, atol=1e-6)


def test_training_ends_where_scipy_finds_nothing_lower():
    data = noisy_wave(0)
    fit = Network(neurons=3, weight_decay=0.5, iterations=5000).fit(data, 0)
    x, y = ((values - values.mean()) / values.std() for values in (data.x, data.targets()))
    weights, rest = fit.models[0][0], (fit.sizes, x, y, 0.5)
    assert minimize(plain_loss, weights, rest).fun == pytest.approx(plain_loss(weights, *rest), rel=1e-6)
    assert fit.measures(0)["iterations"] < 5000


def test_pausing_for_checkpoints_changes_no_digit(monkeypatch):
    learner = Network(layers=2, iterations=60, early_stopping=True)
    unbroken = learner.fit(noisy_wave(0), 0).predict(GRID)
    monkeypatch.setattr(training, "WORK_PER_CHECKPOINT", 1)
    np.testing.assert_array_equal(learner.fit(noisy_wave(0), 0).predict(GRID), unbroken)


def test_training_error_falls_along_the_path():
    data = noisy_wave(1)
    fit = fit_variants([Network(iterations=count) for count in (1, 5, 25, 125)], data, 0)
    assert (np.diff(((fit.predict(data.x)[:, :, 0] - data.y) ** 2).mean(axis=1)) < 0).all()
    assert [fit.measures(variant)["iterations"] for variant in range(4)] == [1, 5, 25, 125]


def test_the_units_of_inputs_and_target_do_not_matter():
    data, learner = noisy_wave(2), Network(iterations=10)
    moved = learner.fit(LearningSet(2000 + 50 * data.x, 1e9 + 100 * data.y), 0).predict(2000 + 50 * GRID)
    np.testing.assert_allclose((moved - 1e9) / 100, learner.fit(data, 0).predict(GRID), atol=1e-5)


def test_early_stopping_and_weight_decay_lower_the_variance():
    # A few wild fits rule a plain variance, and which ones depends on the processor's rounding.
    # So compare, set by set, the logarithm of the squared distance from the median model.
    def scatter(**settings):
        seeds = range(100 * SEED, 100 * (SEED + 1))
        curves = np.array([Network(**settings).fit(noisy_wave(seed), seed).predict(GRID) for seed in seeds])
        return np.log(((curves - np.median(curves, axis=0)) ** 2).mean(axis=(1, 2, 3)))

    free = scatter()
    assert exceeds(mean_of(free - scatter(early_stopping=True)))
    assert exceeds(mean_of(free - scatter(weight_decay=0.1)))


def test_a_network_learns_exclusive_or():
    x = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    y = 2 * (x.prod(axis=1) > 0)
    probabilities = Network(weight_decay=0.01).fit(LearningSet(x[:200], y[:200], 3), 0).predict(x[200:])[0]
    assert (probabilities.argmax(axis=1) == y[200:]).mean() > 0.9


def test_training_can_be_cancelled():
    stop = Event()
    stop.set()
    with cancelled_by(stop), pytest.raises(Cancelled):
        Network().fit(noisy_wave(0), 0)
