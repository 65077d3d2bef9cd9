"""Ensembles of trees whose tests are partly drawn at random."""

from collections.abc import Container, Sequence
from math import isqrt
from typing import ClassVar, Literal, Self

from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learners.ensembles.bagging import fit_ensemble, size_parameter
from bvdesk.learners.trees.splitting.rule import BEST, GAUSSIAN, UNIFORM, Rule
from bvdesk.learners.trees.tree import (
    count_tests,
    growing_bytes,
    load_kernels,
    max_tests_parameter,
    tree_bytes,
)
from bvdesk.learning_set import LearningSet, Shape
from bvdesk.parameters import parameter


class Forest(Learner):
    """The base class of ensembles of randomised trees."""

    traits = Trait.COMPILED | Trait.MANY_MODELS | Trait.ENSEMBLE
    path_parameters = frozenset({"size", "max_tests"})
    complexity = ("max_tests", 1)
    bootstrap: ClassVar[bool] = False
    size: int = size_parameter()
    max_tests: int | None = max_tests_parameter()

    def rule(self, data: LearningSet) -> Rule:
        raise NotImplementedError

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        from bvdesk.learners.trees.growing import Grower

        limits, sizes = [variant.max_tests for variant in variants], [variant.size for variant in variants]
        if len(set(sizes)) > 1:
            limits = limits[:1]
        else:
            sizes = sizes[:1]
        grower = Grower([data], variants[0].rule(data), limits)
        return fit_ensemble(grower.fit_each, sizes, len(data), cls.bootstrap, seed)

    def describe(self, hidden: Container[str] = ()) -> str:
        words = [self.title]
        if "size" not in hidden:
            words.append("1 tree" if self.size == 1 else f"{self.size} trees")
        if "max_tests" not in hidden and self.max_tests is not None:
            words.append(f"{count_tests(self.max_tests)} each")
        return ", ".join(words)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return 2 * growing_bytes(shape, cases) + self.size * tree_bytes(shape, self.max_tests)

    def load(self) -> None:
        load_kernels()


class RandomTrees(Forest):
    """Geurts's random trees (2002)."""

    title = "Random trees"
    summary = "Averages trees that draw inputs and thresholds at random until a test is good enough."
    kind: Literal["random_trees"] = "random_trees"
    min_score: float = parameter(
        0.1,
        "Score to reach",
        "A node takes the first random test whose score, from 0 to 1, reaches this. If no input gives "
        "one, it takes the best that it drew.",
        low=0,
        high=1,
        slider=(0, 1),
        sweep=(0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1),
    )

    def rule(self, data: LearningSet) -> Rule:
        return Rule(GAUSSIAN, inputs_tried=data.x.shape[1], min_score=float(self.min_score))


class SubsetForest(Forest):
    """A forest whose nodes take the best test on a few inputs, drawn at random."""

    threshold: ClassVar[int]
    inputs_tried: int | None = parameter(
        None,
        "Inputs tried",
        "How many inputs each node draws and compares. If absent: all of them for a number, and the "
        "square root of their count for classes, as in scikit-learn.",
        low=1,
        high=1_000_000,
        slider=(1, 20),
        sweep=(1, 2, 3, 5, 7, 10),
        absent="automatic",
    )

    def rule(self, data: LearningSet) -> Rule:
        inputs = data.x.shape[1]
        return Rule(
            self.threshold, inputs_tried=self.inputs_tried or (isqrt(inputs) if data.classes else inputs)
        )


class ExtraTrees(SubsetForest):
    """Extremely randomised trees."""

    title = "Extra-trees"
    summary = "Averages trees whose nodes take the best of a few tests with random thresholds."
    threshold = UNIFORM
    kind: Literal["extra_trees"] = "extra_trees"


class RandomForest(SubsetForest):
    """Breiman's random forest."""

    title = "Random forest"
    summary = "Bags trees whose nodes take the best test on a few inputs drawn at random."
    bootstrap = True
    threshold = BEST
    kind: Literal["random_forest"] = "random_forest"
