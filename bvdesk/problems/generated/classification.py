"""Generated problems with classes, each with its exact class probabilities."""

from typing import Literal

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.parameters import parameter
from bvdesk.problems.generated.base import Generated


def _normalised(log_likelihood: Array) -> Array:
    weights = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


class Mixture(Generated):
    """Equally likely classes, each a spherical Gaussian."""

    bounded = False
    usual_learning_size = 300

    def components(self) -> tuple[Array, Array]:
        """The classes' means (classes, inputs) and standard deviations (classes,)."""
        raise NotImplementedError

    @property
    def input_count(self) -> int:
        return int(self.components()[0].shape[1])

    @property
    def class_count(self) -> int:
        return len(self.components()[1])

    @property
    def extent(self) -> tuple[float, float]:
        means, sds = self.components()
        reach = float((np.abs(means).max(axis=1) + 2 * sds).max())
        return -reach, reach

    def draw_inputs(self, rng: np.random.Generator, count: int) -> Array:
        means, sds = self.components()
        component = rng.spawn(1)[0].integers(len(sds), size=count)
        return means[component] + sds[component, None] * rng.standard_normal((count, means.shape[1]))

    def bayes_model(self, x: Array) -> Array:
        means, sds = self.components()
        distances = np.stack([((x - mean) ** 2).sum(axis=1) for mean in means], axis=1)
        return _normalised(-distances / (2 * sds**2) - x.shape[1] * np.log(sds))


class Gaussians(Mixture):
    """Classes whose inputs are Gaussian."""

    title = "Gaussian classes"
    summary = "Overlapping Gaussian clouds in a plane, with their means on a circle."
    usual_learning_size = 100
    kind: Literal["gaussians"] = "gaussians"
    classes: int = parameter(
        2, "Classes", "How many clouds.", low=2, high=12, slider=(2, 8), sweep=(2, 3, 4, 5, 6)
    )
    separation: float = parameter(
        2.5,
        "Separation",
        "The diameter of the circle of means.",
        low=0,
        high=100,
        slider=(0, 8),
        sweep=(0.5, 1, 1.5, 2, 3, 4, 5, 6),
    )
    spread: float = parameter(
        1.6,
        "Last class's spread",
        "Its standard deviation; the others have 1. Unequal spreads bend the Bayes boundary.",
        low=0.05,
        high=20,
        slider=(0.3, 4),
    )

    def components(self) -> tuple[Array, Array]:
        angles = np.pi * (1.25 + 2 * np.arange(self.classes) / self.classes)
        means = self.separation / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
        return means, np.append(np.ones(self.classes - 1), self.spread)


class TwoNorm(Mixture):
    """Breiman's twonorm: two Gaussian classes with opposite means."""

    title = "Two-norm"
    summary = "20 inputs; two unit Gaussians with means ±2/√20 on each input."
    kind: Literal["twonorm"] = "twonorm"

    def components(self) -> tuple[Array, Array]:
        return np.outer([1, -1], np.full(20, 2 / np.sqrt(20))), np.ones(2)


class RingNorm(Mixture):
    """Breiman's ringnorm: one Gaussian class inside a wider one."""

    title = "Ringnorm"
    summary = "20 inputs; a Gaussian of deviation 2 at the origin around a unit one at 1/√20 on each input."
    kind: Literal["ringnorm"] = "ringnorm"

    def components(self) -> tuple[Array, Array]:
        return np.outer([0, 1], np.full(20, 1 / np.sqrt(20))), np.array([2.0, 1.0])


class Checkerboard(Generated):
    """Two classes on alternate squares of a plane."""

    title = "Checkerboard"
    summary = "Two classes on alternate squares of a plane, with some labels flipped."
    usual_learning_size = 300
    kind: Literal["checkerboard"] = "checkerboard"
    cells: int = parameter(
        3,
        "Squares a side",
        "More make a harder Bayes model.",
        low=1,
        high=64,
        slider=(1, 8),
        sweep=(1, 2, 3, 4, 5, 6),
    )
    flip: float = parameter(
        0.1,
        "Flipped share",
        "The chance that a label is wrong: the Bayes error.",
        low=0,
        high=0.5,
        slider=(0, 0.5),
    )

    @property
    def input_count(self) -> int:
        return 2

    @property
    def class_count(self) -> int:
        return 2

    def bayes_model(self, x: Array) -> Array:
        second = np.where(np.floor(x * self.cells).sum(axis=1) % 2, 1 - self.flip, self.flip)
        return np.column_stack([1 - second, second])


_WAVES = np.maximum(6.0 - np.abs(np.arange(21) - np.array([[6], [14], [10]])), 0)
_WAVE_STARTS = _WAVES[[1, 2, 2]]
_WAVE_STEPS = _WAVES[[0, 0, 1]] - _WAVE_STARTS


class Waveform(Generated):
    """Breiman's waveform: three classes, each a noisy mix of two triangular waves."""

    title = "Waveform"
    summary = "21 inputs; each of three classes mixes two of three triangular waves, plus unit noise."
    bounded = False
    usual_learning_size = 300
    kind: Literal["waveform"] = "waveform"

    @property
    def input_count(self) -> int:
        return 21

    @property
    def class_count(self) -> int:
        return 3

    def draw_inputs(self, rng: np.random.Generator, count: int) -> Array:
        choices = rng.spawn(1)[0].random((count, 2))
        pair, share = (3 * choices[:, 0]).astype(int), choices[:, 1:]
        return np.asarray(_WAVE_STARTS[pair] + share * _WAVE_STEPS[pair] + rng.standard_normal((count, 21)))

    def bayes_model(self, x: Array) -> Array:
        """Integrates exp(−½‖x − start − u·step‖²) over the mixing share u, by the midpoint rule."""
        shares = (np.arange(64) + 0.5) / 64
        log_likelihood = np.empty((len(x), 3))
        for pair, (start, step) in enumerate(zip(_WAVE_STARTS, _WAVE_STEPS, strict=True)):
            offset = x - start
            exponent = np.outer(offset @ step, shares) - shares**2 * (step @ step) / 2
            log_likelihood[:, pair] = np.log(np.exp(exponent).sum(axis=1)) - (offset**2).sum(axis=1) / 2
        return _normalised(log_likelihood)
