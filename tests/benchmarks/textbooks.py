"""The textbooks' own experiments, with their figures. `python -m tests.benchmarks.textbooks` prints ours."""

from functools import partial

import bvdesk
from tests.benchmarks.timing import heading, row, seconds, shown

CUBE = {"kind": "formula", "noise": 0, "low": -1, "high": 1}
NEAREST = {"learning_size": 1000, "learning_sets": 1000, "learners": [{"kind": "knn", "k": 1}]}


def _two_points(degree):
    problem = CUBE | {"function": "sin(pi*x)"}
    return {
        "problem": problem,
        "learning_size": 2,
        "learning_sets": 4000,
        "learners": [{"kind": "polynomial", "degree": degree}],
    }


def _at_origin(function, inputs):
    return NEAREST | {"problem": CUBE | {"function": function, "inputs": inputs, "test_points": [[0]]}}


def _half_space(k):
    problem = {"kind": "formula", "function": "x1 > 0.5", "inputs": 20, "noise": 0}
    return {
        "problem": problem,
        "learning_size": 80,
        "learning_sets": 200,
        "learners": [{"kind": "knn", "k": k}],
    }


def _least_squares(inputs, rows):
    problem = {
        "kind": "formula",
        "function": "sum(x)",
        "inputs": inputs,
        "noise": 1,
        "input_distribution": "gaussian",
        "correlation": 0.7,
    }
    variance = 1 / rows + inputs * (rows + 1) / (rows * (rows - inputs - 2))
    return {
        "problem": problem,
        "learning_size": rows,
        "learning_sets": 1000,
        "learners": [{"kind": "linear"}],
    }, {"variance": variance}


CASES = {
    "Learning from Data 2.8, a constant": (_two_points(0), {"bias2": 0.5, "variance": 0.25}),
    "Learning from Data 2.8, a line": (_two_points(1), {"bias2": 0.207, "variance": 1.676}),
    "ESL 2.7, 5 inputs": (_at_origin("exp(-8*sum(x^2))", 5), {"error": 0.36}),
    "ESL 2.7, 10 inputs": (_at_origin("exp(-8*sum(x^2))", 10), {"error": 0.99}),
    "ESL 2.8, 10 inputs": (_at_origin("(x1 + 1)^3 / 2", 10), {"error": 0.23}),
    **{
        f"ESL 7.3, k = {k}": (_half_space(k), {"error": error})
        for k, error in ((1, 0.309), (5, 0.173), (10, 0.168))
    },
    "least squares, 5 correlated inputs, N = 20": _least_squares(5, 20),
}


def main():
    heading("experiment", "term", "known", "bvdesk")
    for name, (experiment, known) in CASES.items():
        terms = bvdesk.run(experiment).to_dict()["rows"][0]["terms"]
        for term, value in known.items():
            row(name, term, f"{value:.3g}", "{value:.3f} ({low:.3f} to {high:.3f})".format(**terms[term]))
    sine = {"problem": {"kind": "sine"}, "learning_sets": 1000}
    dimensions = _at_origin("exp(-8*sum(x^2))", 1) | {
        "sweep": {"parameter": "problem.inputs", "values": [*range(1, 11)]}
    }
    heading("1,000 learning sets", "time")
    for name, experiment in {
        "nearest neighbour over 1 to 10 inputs, N = 1000": dimensions,
        "spline over 25 degrees of freedom, N = 25": sine
        | {
            "learners": [{"kind": "spline"}],
            "sweep": {"parameter": "df", "values": [2 + at / 2 for at in range(25)]},
        },
        **{
            f"one {kind}, N = 25": sine | {"learners": [{"kind": kind}]}
            for kind in ("polynomial", "spline", "local")
        },
    }.items():
        row(name, shown(seconds(partial(bvdesk.run, experiment))))


if __name__ == "__main__":
    main()
