"""The time of a sweep with ten times as many values, over the same range."""

from functools import partial

import numpy as np

import bvdesk
from tests.benchmarks.timing import FRIEDMAN, heading, medians, row, shown

SINE = {"problem": {"kind": "sine"}, "learning_sets": 50, "learning_size": 25, "test_size": 1000}
PENALTIES = np.linspace(-4, 4, 500).tolist()
# Each: title, experiment, learner, the swept parameter, and its many values.
SWEEPS = (
    ("ridge", SINE, {"kind": "gaussian_basis"}, "ln_lambda", PENALTIES),
    (
        "ridge, on a table",
        {"problem": {"kind": "sample", "name": "diabetes"}},
        {"kind": "linear"},
        "ln_lambda",
        PENALTIES,
    ),
    ("lasso", SINE, {"kind": "gaussian_basis", "penalty": "l1"}, "ln_lambda", PENALTIES),
    ("neighbours", FRIEDMAN, {"kind": "knn"}, "k", range(1, 101)),
    ("tree", FRIEDMAN, {"kind": "tree"}, "max_tests", range(1, 401)),
    (
        "bagged trees",
        FRIEDMAN | {"learning_sets": 20},
        {"kind": "bagging", "base": {"kind": "tree"}},
        "size",
        range(1, 101),
    ),
    ("boosting", FRIEDMAN | {"learning_sets": 20}, {"kind": "boosting"}, "size", range(1, 201)),
)


def with_its_terms(experiment):
    return bvdesk.run(experiment).to_dict()


def main():
    heading("learner", "values", "few", "many", "ratio", "goal")
    for title, settings, learner, parameter, many in SWEEPS:
        few = many[9::10]
        experiments = [
            settings | {"learners": [learner], "sweep": {"parameter": parameter, "values": list(values)}}
            for values in (few, many)
        ]
        bvdesk.run(experiments[0], learning_sets=2)
        times = medians(*(partial(with_its_terms, one) for one in experiments), least_seconds=0.2)
        row(title, f"{len(few)}, {len(many)}", *map(shown, times), f"{times[1] / times[0]:.1f}", 11)
