import numpy as np
import pytest
from pytest import approx
from scipy.interpolate import PchipInterpolator

import bvdesk
from bvdesk.problems.generated.drawn import Drawn


@pytest.mark.parametrize("seed", range(10))
def test_the_curve_passes_through_its_points_and_never_overshoots(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(4, 12), 2))
    problem = Drawn.parse({"points": points})
    x, y = points[points[:, 0].argsort()].T
    assert problem.extent == (x[0], x[-1])
    assert problem.bayes_model(x[:, None])[:, 0] == approx(y)
    between = np.linspace(x[:-1], x[1:], 20)
    curve = problem.bayes_model(between.reshape(-1, 1)).reshape(between.shape)
    assert (curve >= np.minimum(y[:-1], y[1:]) - 1e-12).all()
    assert (curve <= np.maximum(y[:-1], y[1:]) + 1e-12).all()
    # SciPy takes other slopes at the two ends.
    assert curve[:, 1:-1] == approx(PchipInterpolator(x, y)(between[:, 1:-1]))


def test_a_drawn_line_gives_the_terms_of_its_formula():
    def terms(problem):
        (row,) = bvdesk.run(
            {"problem": problem, "learners": [{"kind": "knn"}], "learning_size": 30}
        ).to_dict()["rows"]
        return {name: term["value"] for name, term in row["terms"].items()}

    drawn = terms({"kind": "drawn", "points": [[2, 5], [0, 1]], "noise": 0.5})
    assert drawn == approx(terms({"kind": "formula", "function": "1 + 2*x", "high": 2, "noise": 0.5}))


def test_a_stroke_replaces_only_the_part_below_it_whichever_way_it_runs():
    slope = Drawn.parse({"points": [[0, 0], [1, 1]]})
    for stroke in ([[0.3, 2], [0.6, 2]], [[0.6, 2], [0.3, 2]], [[0.3, 7], [0.6, 7], [0.6, 2], [0.3, 2]]):
        curve = slope.redrawn(np.array(stroke)).bayes_model(np.array([[0.1], [0.3], [0.45], [0.6], [0.9]]))
        assert curve[:, 0] == approx([0.1, 2, 2, 2, 0.9])


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ({"kind": "drawn", "points": [[0, 1]]}, "list of 2 to 1,000 points"),
        ({"kind": "drawn", "points": [[0, 1], [0, 2], [1, 0]]}, "two points at x = 0"),
        ({"kind": "drawn", "points": [[0, 1], [1, "a"]]}, "pairs of numbers"),
        ({"kind": "drawn", "points": [[0, 1], [1, float("nan")]]}, "pairs of numbers"),
        ({"kind": "sine", "own_set": {"x": [1, 2], "y": [1]}}, "must hold 2 values"),
        ({"kind": "sine", "own_set": {"x": [[1, 2]], "y": [1]}}, "one number for each point"),
        ({"kind": "sine", "own_set": {"x": [1], "y": ["a"]}}, "must hold numbers"),
        ({"kind": "gaussians", "own_set": {"x": [[1, 2]], "y": [7]}}, "has no class"),
        (
            {"kind": "friedman1", "own_set": {"x": [1], "y": [1]}},
            "one numeric input, or with two and classes",
        ),
    ],
)
def test_points_that_make_no_sense_are_refused_with_the_cause(problem, cause):
    with pytest.raises(bvdesk.InputError, match=cause):
        bvdesk.run({"problem": problem, "learners": [{"kind": "linear"}]})
