"""The experiments behind published figures, and the tables of docs/accuracy.md that report them."""

from functools import cache
from math import hypot, sqrt
from pathlib import Path

import bvdesk
from tests.chance import SEED, figure, printed
from tests.lessons.runs import LESSONS

PAGE = (Path(__file__).parents[1] / "docs" / "accuracy.md").read_text(encoding="utf-8")
TERMS = ("error", "bias2_plus_noise", "variance")
TEST_CASES = 2000

TREE = {"kind": "tree"}
SMALL_TREE = {"kind": "tree", "max_tests": 3}
NETWORK = {"kind": "mlp", "neurons": 10, "iterations": 500}
LARGE_NETWORK = {"kind": "mlp", "neurons": 10, "layers": 2, "iterations": 2000}

# Geurts (2002). Each family is one run, which pairs its later learners with its first.
FAMILIES = [
    {"linear": {"kind": "linear"}, "1-NN": {"kind": "knn", "k": 1}, "10-NN": {"kind": "knn", "k": 10}},
    {"network 10": NETWORK, "network 10, decayed": NETWORK | {"weight_decay": 1}},
    {
        "network 10-10": LARGE_NETWORK,
        "network 10-10, stopped early": LARGE_NETWORK | {"early_stopping": True},
    },
    {
        "3-test tree": SMALL_TREE,
        "25 bagged 3-test trees": {"kind": "bagging", "size": 25, "base": SMALL_TREE},
    },
    {
        "full tree": TREE,
        "pruned tree": TREE | {"pruning": "cv"},
        "25 bagged full trees": {"kind": "bagging", "size": 25, "base": TREE},
        "10 bagged full trees": {"kind": "bagging", "size": 10, "base": TREE},
        **{
            f"dual P&C, {noise}": {"kind": "dual_pc", "noise": noise, "base": TREE} for noise in (0.2, 0.5, 2)
        },
    },
]


def table(corner):
    """The page's table whose first heading is `corner`: each row's cells, by its first one."""
    lines = PAGE[PAGE.index(f"| {corner} |") :].split("\n\n")[0].splitlines()[2:]
    rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return {name: cells for name, *cells in rows}


# By learner and term: the lecture's figure, and ours with its half-width and any arrow.
LECTURE = {
    (name, term): texts
    for name, cells in table("on Friedman 1").items()
    for term, *texts in zip(TERMS, cells[::2], cells[1::2], strict=True)
}


def lesson_rows(name, step=1, **changes):
    """The JSON rows of a lesson's step, with other settings, such as more learning sets."""
    experiment = LESSONS[name].steps[step - 1].experiment.to_data() | {"seed": SEED} | changes
    return bvdesk.run(experiment).to_dict(pointwise=True)["rows"]


class Run:
    def __init__(self, learners, seed=SEED, **experiment):
        named = [learner | {"name": name} for name, learner in learners.items()]
        result = bvdesk.run({"learners": named, "seed": seed, **experiment}).to_dict()
        assert not any(row["failed"] for row in result["rows"])
        self.rows = {row["learner"]: row for row in result["rows"]}
        self.differences = {row["learner"]: row for row in result["differences"]}

    def term(self, name, term):
        return figure(self.rows[name]["terms"][term])

    def change(self, name, term):
        """The paired difference from the first learner."""
        return figure(self.differences[name]["terms"][term])


@cache
def _family(index, seed):
    sizes = {"learning_sets": 50, "learning_size": 500, "test_size": TEST_CASES}
    return Run(FAMILIES[index], seed, problem={"kind": "friedman1"}, **sizes)


def friedman(name, seed=SEED):
    """The run that holds this learner."""
    return _family(next(index for index, family in enumerate(FAMILIES) if name in family), seed)


def lectures_figure(name, term, run_like_it):
    """With the sampling error of a run of the same size, and of noisy test targets, which ours lack."""
    text = LECTURE[name, term][0]
    bias2 = float(LECTURE[name, "bias2_plus_noise"][0]) - 1
    # With unit Gaussian noise ε, (bias + ε)² has the variance 4 bias² + 2.
    targets = 0 if term == "variance" else 1.96 * sqrt((4 * bias2 + 2) / TEST_CASES)
    return printed(text, hypot(run_like_it.half_width, targets))
