"""Generated tables on which an estimate at the full size is likely to fail, each with its truth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def friedman(x):
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def friedman_with(noise):
    def draw(rng, rows):
        x = rng.random((rows, 10))
        return x, friedman(x) + noise(rng, rows), {}

    return draw


def wide(inputs):
    def draw(rng, rows):
        x = rng.normal(size=(rows, inputs))
        return x, x[:, :5].sum(axis=1) + rng.normal(size=rows), {}

    return draw


def skewed(rng, rows):
    x = rng.normal(size=(rows, 5))
    return x, np.exp(0.5 * x[:, 0] + 0.3 * x[:, 1] + 0.8 * rng.normal(size=rows)), {}


def classes(share):
    def draw(rng, rows):
        y = (rng.random(rows) < share).astype(int)
        return rng.normal(size=(rows, 5)) + 0.9 * y[:, None], y, {}

    return draw


def pure_noise(rng, rows):
    return rng.normal(size=(rows, 5)), rng.normal(size=rows), {}


def coin_flips(rng, rows):
    return rng.normal(size=(rows, 5)), rng.integers(2, size=rows), {}


def subjects(size):
    def draw(rng, rows):
        group = np.arange(rows) // size
        x = rng.random((rows // size + 1, 10))[group] + 0.1 * rng.normal(size=(rows, 10))
        return x, friedman(x) + 2 * rng.normal(size=rows)[group] + rng.normal(size=rows), {"groups": group}

    return draw


def series(rng, rows):
    """Its inputs and its noise both remember the past."""
    shocks = rng.normal(size=(rows + 100, 4))
    for at in range(1, len(shocks)):
        shocks[at] = 0.9 * shocks[at - 1] + np.sqrt(1 - 0.9**2) * shocks[at]
    x, noise = shocks[100:, :3], shocks[100:, 3]
    return x, 2 * x[:, 0] + np.sin(2 * x[:, 1]) + noise, {"time": np.arange(rows)}


@dataclass(frozen=True)
class Cell:
    name: str
    draw: Callable
    rows: int
    noise: float | None = None  # its variance, or the Bayes error


GAUSSIAN = friedman_with(lambda rng, rows: rng.normal(size=rows))
CELLS = [
    Cell("Friedman 1", GAUSSIAN, 50, 1),
    Cell("Friedman 1", GAUSSIAN, 300, 1),
    Cell("Friedman 1", GAUSSIAN, 2000, 1),
    Cell("Friedman 1", GAUSSIAN, 30_000, 1),
    Cell("pure noise", pure_noise, 200, 1),
    Cell("coin flips", coin_flips, 200, 0.5),
    Cell("two classes", classes(0.5), 100, 0.157),
    Cell("two classes", classes(0.5), 1000, 0.157),
    Cell("a class of 4%", classes(0.04), 500, 0.033),
    Cell("50 groups", subjects(10), 500, 5),
    Cell("6 groups", subjects(100), 600, 5),
    Cell("30 inputs", wide(30), 100, 1),
    Cell("200 inputs", wide(200), 70, 1),
    Cell("Student's t₃ noise", friedman_with(lambda rng, rows: 3 * rng.standard_t(3, rows)), 300, 27),
    Cell("log-normal target", skewed, 300, 3.36),
    Cell("a series", series, 500, 1),
]
