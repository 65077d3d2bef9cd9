"""A multilayer perceptron with tanh neurons. One training run serves every number of iterations."""

from collections.abc import Container, Sequence
from functools import cache
from typing import Literal, Self

import numpy as np

from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learning_set import LearningSet, Shape
from bvdesk.parameters import parameter, show_value


class Network(Learner):
    """A multilayer perceptron."""

    title = "Neural network"
    summary = "One or two hidden layers of tanh neurons, trained by L-BFGS from random initial weights."
    traits = Trait.COMPILED
    path_parameters = frozenset({"iterations"})
    complexity = ("neurons", 1)
    kind: Literal["mlp"] = "mlp"
    neurons: int = parameter(
        10,
        "Neurons",
        "The number of neurons in each hidden layer.",
        low=1,
        high=1000,
        slider=(1, 30),
        sweep=(1, 2, 3, 4, 5, 6, 8, 10, 12, 16),
    )
    layers: int = parameter(1, "Hidden layers", "One or two.", low=1, high=2, slider=(1, 2), sweep=(1, 2))
    iterations: int = parameter(
        500,
        "Iterations",
        "The most steps that training takes. Each looks at the whole learning set.",
        low=1,
        high=1_000_000,
        slider=(1, 5000),
        log=True,
        sweep=(5, 10, 20, 50, 100, 200, 500, 1000, 2000),
    )
    weight_decay: float = parameter(
        0.0,
        "Weight decay λ",
        "Adds ½λ‖w‖² to ½Σ(error)², with inputs and target standardised. Biases are free.",
        low=0,
        high=1e9,
        slider=(0, 10),
        sweep=(0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10),
    )
    early_stopping: bool = parameter(
        False,
        "Early stopping",
        "Holds rows out of training, and keeps the weights that did best on them.",
        sweep=(False, True),
    )
    holdout: float = parameter(
        0.1,
        "Held-out share",
        "The share of the rows that early stopping watches.",
        low=0.01,
        high=0.9,
        slider=(0.05, 0.5),
        sweep=(0.05, 0.1, 0.2, 0.33, 0.5),
        advanced=True,
    )
    patience: int = parameter(
        400,
        "Patience",
        "Early stopping gives up after this many iterations without a better held-out error.",
        low=1,
        high=1_000_000,
        slider=(1, 1000),
        log=True,
        sweep=(5, 10, 20, 50, 100, 200, 400),
        advanced=True,
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        from bvdesk.learners.networks.training import EarlyStopping, NetworkFit

        first = variants[0]
        stopping = EarlyStopping(first.holdout, first.patience) if first.early_stopping else None
        budgets = [variant.iterations for variant in variants]
        return NetworkFit(data, [first.neurons] * first.layers, first.weight_decay, stopping, budgets, seed)

    def describe(self, hidden: Container[str] = ()) -> str:
        words = ["Network"]
        if "neurons" not in hidden and "layers" not in hidden:
            words = ["Network " + "-".join([str(self.neurons)] * self.layers)]
        elif "layers" not in hidden and self.layers == 2:
            words.append("two layers")
        if self.weight_decay and "weight_decay" not in hidden:
            words.append(f"decay {show_value(self.weight_decay)}")
        if self.early_stopping and "early_stopping" not in hidden:
            words.append("stopped early")
        return ", ".join(words)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return super().working_bytes(shape, cases) + 8 * 40 * self._weights(shape) + 8 * 2000 * self.neurons

    def longest_step(self, shape: Shape, cases: int) -> float:
        """One iteration, whose line search looks at every row a few times."""
        return super().longest_step(shape, cases) + 2e-9 * shape.learning_size * self._weights(shape)

    def _weights(self, shape: Shape) -> int:
        return self.neurons * (shape.inputs + (self.layers - 1) * self.neurons + shape.classes + 3)

    def load(self) -> None:
        _compile()


@cache
def _compile() -> None:
    data = LearningSet(np.arange(4.0)[:, None], np.arange(4.0))
    Network(neurons=1, iterations=1).fit(data, 0).predict(data.x)
