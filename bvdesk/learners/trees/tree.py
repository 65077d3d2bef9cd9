"""A single decision or regression tree."""

from collections.abc import Container, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from bvdesk.learners.base import Fits, Learner, MemberFitter, Trait, VarianceStages
from bvdesk.learners.trees.splitting.rule import BEST, BOOTSTRAP, MEAN_OF_BEST, MEDIAN, Rule
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter

if TYPE_CHECKING:
    from bvdesk.learners.trees.fit import TreeFit

JOINT_VALUES = 500_000  # the most input values in sets that grow together, which all take room at once
THRESHOLDS = {
    "best": BEST,
    "mean_of_best": MEAN_OF_BEST,
    "bootstrap": BOOTSTRAP,
    "median": MEDIAN,
}


def max_tests_parameter() -> Any:
    return parameter(
        None,
        "Splits",
        "The most splits, or test nodes, that a tree may have. The most useful are added first.",
        low=0,
        high=10_000_000,
        slider=(1, 500),
        log=True,
        sweep=(1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500),
        absent="full tree",
    )


def count_tests(count: int) -> str:
    return "1 test" if count == 1 else f"{count} tests"


def growing_bytes(shape: Shape, cases: int) -> int:
    """The sorted inputs and working arrays of a growth, and one tree's predictions."""
    outputs = max(1, shape.classes)
    return shape.learning_size * (32 * shape.inputs + 16 * outputs + 256) + cases * (16 * outputs + 8)


def tree_bytes(shape: Shape, max_tests: int | None) -> int:
    tests = shape.learning_size if max_tests is None else min(max_tests, shape.learning_size)
    return 1000 + 2 * tests * (56 + 8 * max(1, shape.classes))


class Tree(Learner):
    """A decision or regression tree, grown best-first."""

    title = "Tree"
    summary = "Splits the learning set by one test after another, and predicts a constant in each leaf."
    traits = Trait.COMPILED | Trait.EXPLAINS | Trait.TREE
    path_parameters = frozenset({"max_tests"})
    complexity = ("max_tests", 1)
    kind: Literal["tree"] = "tree"
    max_tests: int | None = max_tests_parameter()
    pruning: Literal["none", "holdout", "cv"] = parameter(
        "none",
        "Pruning",
        "Cuts the tree back to the size that errs least on held-out rows, or in cross-validation.",
        sweep=("none", "holdout", "cv"),
    )
    threshold: Literal["best", "mean_of_best", "bootstrap", "median"] = parameter(
        "best",
        "Threshold",
        "The best one, or a steadier one: the mean of the best few, the mean of the best in bootstrap "
        "samples, or the input's median.",
        sweep=tuple(THRESHOLDS),
    )
    input_choice: Literal["best", "vote"] = parameter(
        "best",
        "Input tested",
        "The best one, or the one that is best in most bootstrap samples of the node's rows.",
        sweep=("best", "vote"),
    )
    holdout: float = parameter(
        1 / 3,
        "Held-out share",
        "The share of the rows that hold-out pruning keeps from the growth.",
        low=0.01,
        high=0.99,
        slider=(0.05, 0.9),
        sweep=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7),
        advanced=True,
    )
    folds: int = parameter(
        10,
        "Folds",
        "The folds of pruning by cross-validation.",
        low=2,
        high=100,
        slider=(2, 20),
        sweep=(2, 3, 5, 10, 20),
        advanced=True,
    )
    best_share: float = parameter(
        0.3,
        "Thresholds averaged",
        "How many of the best thresholds enter their mean, as a share of the node's rows. Only those in the "
        "best one's own peak of the score count.",
        low=0,
        high=1,
        slider=(0, 1),
        sweep=(0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1),
        advanced=True,
    )
    resamples: int = parameter(
        20,
        "Bootstrap samples",
        "How many are drawn at each node, to average thresholds or to vote on the input.",
        low=1,
        high=1000,
        slider=(1, 100),
        log=True,
        sweep=(1, 2, 5, 10, 20, 50),
        advanced=True,
    )

    @property
    def rule(self) -> Rule:
        return Rule(
            THRESHOLDS[self.threshold], float(self.best_share), self.input_choice == "vote", self.resamples
        )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> "TreeFit":
        from bvdesk.learners.trees.growing import Grower
        from bvdesk.learners.trees.pruning import prune_by_folds, prune_on_held_out

        first = variants[0]
        grower = Grower([data], first.rule, [variant.max_tests for variant in variants])
        held_out = first.held_out(data, seed)
        if held_out is not None:
            return prune_on_held_out(grower, held_out, seed)
        if first.pruning == "cv":
            return prune_by_folds(grower, data.folds(first.folds, np.random.default_rng(seed)), seed)
        return grower.fit_each(np.arange(len(data))[None], [seed]).fits[0]

    @classmethod
    def fit_each(cls, variants: Sequence[Self], sets: Sequence[LearningSet], seeds: Sequence[int]) -> Fits:
        from bvdesk.learners.trees.growing import Grower

        is_alike = len({data.x.shape for data in sets}) == 1
        if variants[0].pruning != "none" or not is_alike or len(sets) * sets[0].x.size > JOINT_VALUES:
            return super().fit_each(variants, sets, seeds)
        grower = Grower(sets, variants[0].rule, [variant.max_tests for variant in variants])
        return grower.fit_each(np.arange(len(sets[0]))[None], seeds)

    @classmethod
    def resample_fitter(cls, variants: Sequence[Self], data: LearningSet) -> MemberFitter | None:
        from bvdesk.learners.trees.growing import Grower

        if variants[0].pruning != "none":
            return None
        return Grower([data], variants[0].rule, [variant.max_tests for variant in variants]).fit_each

    def held_out(self, data: LearningSet, seed: int) -> Array | None:
        """A mask over the rows that hold-out pruning keeps from the growth."""
        return data.held_out(self.holdout, np.random.default_rng(seed)) if self.pruning == "holdout" else None

    def variance_stages(self, reference: LearningSet, seed: int) -> VarianceStages:
        from bvdesk.learners.trees.refitting import refit

        tree = self.fit_path([self], reference, seed).tree(0)
        refit_tree = partial(refit, tree, self.rule, seed)
        return partial(refit_tree, thresholds=False), partial(refit_tree, thresholds=True)

    def describe(self, hidden: Container[str] = ()) -> str:
        details = {
            "max_tests": "" if self.max_tests is None else count_tests(self.max_tests),
            "pruning": {"holdout": "hold-out pruned", "cv": "CV pruned"}.get(self.pruning, ""),
            "threshold": "" if self.threshold == "best" else f"{self.threshold.replace('_', '-')} thresholds",
            "input_choice": "voted inputs" if self.input_choice == "vote" else "",
        }
        is_full = (
            self.max_tests is None
            and self.pruning == "none"
            and not ("max_tests" in hidden or "pruning" in hidden)
        )
        shown = [text for name, text in details.items() if text and name not in hidden]
        return ", ".join(["Full tree" if is_full else self.title, *shown])

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return growing_bytes(shape, cases) + 4 * tree_bytes(shape, self.max_tests)

    def longest_step(self, shape: Shape, cases: int) -> float:
        """Choosing the root's test."""
        scans = 1 + self.resamples * (self.input_choice == "vote" or self.threshold == "bootstrap")
        return super().longest_step(shape, cases) + 5e-9 * scans * shape.learning_size * shape.inputs

    def kept_bytes(self, shape: Shape) -> int:
        return tree_bytes(shape, self.max_tests)

    def load(self) -> None:
        load_kernels(pruned=self.pruning != "none", stabilised=self.rule.is_stabilised)


def tiny_learning_set() -> LearningSet:
    values = np.arange(6.0)
    return LearningSet(values[:, None], values)


@cache
def load_kernels(pruned: bool = False, stabilised: bool = False) -> None:
    """A tiny fit compiles the kernels. numba's own lock makes a second thread wait for the first."""
    data = tiny_learning_set()
    tree = Tree(pruning="holdout" if pruned else "none", threshold="median" if stabilised else "best")
    tree.fit(data, 0).predict(data.x)
