"""Grown trees as models: each with the subtrees that its variants keep."""

from collections.abc import Iterator, Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit, Fits
from bvdesk.learners.explanations import TreeNodes
from bvdesk.learners.trees.nodes import Grove, GrownTree, first_tests, sizes_under
from bvdesk.learners.trees.predicting import predict_each
from bvdesk.learning_set import Array, LearningSet, numbered_inputs

CELLS_PER_CALL = 1_000_000  # bounds the memory of predictions, and the time between checkpoints


class TreeFit(Fit):
    """One grown tree, cut to each variant's size."""

    def __init__(
        self, grown: GrownTree, tested: Array | None, data: LearningSet, sizes: Array | None = None
    ) -> None:
        self.grown = grown
        self.tested = tested  # (variants, nodes): the tests that each keeps. None: one variant with all.
        self.sizes = sizes  # how many tests each keeps, where that is known without counting
        self.scaling = data.scaling
        self.inputs = data.x.shape[1]

    def tree(self, variant: int) -> GrownTree:
        return self.grown if self.tested is None else self.grown.subtree(self.tested[variant])

    def predict(self, x: Array) -> Array:
        nodes, values = self.grown
        grove = Grove(nodes[None], values[None], np.array([len(nodes)]))
        tested = None if self.tested is None else np.ascontiguousarray(self.tested)[None]
        return np.asarray(predict_each(grove, tested, x[None])[0])

    def measures(self, variant: int) -> dict[str, float]:
        tests = len(self.grown.nodes) // 2 if self.tested is None else np.count_nonzero(self.tested[variant])
        return {"tests": float(tests), **self._measure_root()} if tests else {"tests": 0.0}

    def all_measures(self, variants: int) -> dict[str, Array]:
        if self.sizes is None or not self.sizes.all():
            return super().all_measures(variants)
        root = {name: np.full(variants, value) for name, value in self._measure_root().items()}
        return root | {"tests": self.sizes}

    def _measure_root(self) -> dict[str, float]:
        root = self.grown.nodes[0]
        column, threshold = root["input"], root["threshold"]
        return {
            "root_input": float(self.scaling.column[column] if self.scaling else column),
            "root_threshold": float(self._in_own_units(column, threshold)),
        }

    def explain(self, variant: int) -> TreeNodes:
        nodes, values = self.tree(variant)
        left = nodes["left"].astype(np.int64)
        is_test = left > 0
        return TreeNodes(
            input_names=self.scaling.names if self.scaling else numbered_inputs(self.inputs),
            input=np.where(is_test, nodes["input"].astype(np.int64), -1),
            threshold=np.where(is_test, self._in_own_units(nodes["input"], nodes["threshold"]), np.nan),
            left=np.where(is_test, left, -1),
            right=np.where(is_test, left + 1, -1),
            rows=nodes["rows"].astype(np.int64),
            value=values.copy(),
        )

    def _in_own_units(self, column: Array, threshold: Array) -> Array:
        scaling = self.scaling
        return threshold * scaling.scale[column] + scaling.offset[column] if scaling else threshold


class TreeFits(Fits):
    """Trees that grew together, and that predict together."""

    fits: Sequence[TreeFit]

    def __init__(self, grove: Grove, limits: Sequence[int | None], sets: Sequence[LearningSet]) -> None:
        self.grove, self.variants = grove, len(limits)
        self.tested = None if len(limits) == 1 else first_tests(grove.nodes, limits)
        sizes = sizes_under(grove.counts, limits)
        fits = []
        for index, count in enumerate(grove.counts.tolist()):
            tested = None if self.tested is None else self.tested[index, :, :count]
            fits.append(TreeFit(grove.tree(index), tested, sets[index % len(sets)], sizes[index]))
        super().__init__(fits)

    def predict(self, inputs: Sequence[Array]) -> Iterator[Array]:
        if len({x.shape for x in inputs}) != 1:
            yield from super().predict(inputs)
            return
        _, room, outputs = self.grove.values.shape
        at_once = max(1, CELLS_PER_CALL // (self.variants * outputs * (room + len(inputs[0]))))
        for first in range(0, len(inputs), at_once):
            checkpoint()
            these = slice(first, min(first + at_once, len(inputs)))
            is_shared = all(x is inputs[first] for x in inputs[these])
            yield from predict_each(
                Grove(*(array[these] for array in self.grove)),
                None if self.tested is None else self.tested[these],
                inputs[first][None] if is_shared else np.stack(inputs[these]),
            )

    def decide(self, inputs: Sequence[Array]) -> Iterator[Array]:
        return self.predict(inputs)
