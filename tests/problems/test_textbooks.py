"""What `formula` can state, the textbooks' figures, and a caller's estimator on a problem with a known
truth.
"""

import numpy as np
import pytest
from scipy.stats import kurtosis, skew
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bvdesk
from bvdesk.errors import InputError
from bvdesk.figures.building import figure_of
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import views_of
from bvdesk.problems.catalogue import parse_problem
from tests.benchmarks.textbooks import CASES

LINE = {"kind": "linear"}


def formula(function="x", **keys):
    return {"kind": "formula", "function": function, **keys}


def run(problem, *learners, **keys):
    return bvdesk.run(
        {"problem": problem, "learners": list(learners or [LINE]), "test_size": 300, "learning_sets": 10}
        | keys,
        workers=1,
    )


def terms(result, row=0):
    return result.to_dict()["rows"][row]["terms"]


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_a_textbooks_figure_lies_in_our_interval_as_far_as_it_is_rounded(name):
    experiment, known = CASES[name]
    found = terms(bvdesk.run(experiment, workers=1))
    for term, value in known.items():
        assert found[term]["low"] - 0.005 <= value <= found[term]["high"] + 0.005


@pytest.mark.parametrize("learner", [{"kind": "spline", "df": 6}, {"kind": "local"}])
def test_a_linear_smoother_on_fixed_inputs_has_the_variance_of_its_rows_and_all_from_the_labels(learner):
    result = run(
        {"kind": "sine", "design": "grid", "noise": 0.5},
        learner,
        learning_size=20,
        learning_sets=400,
        variance_sources=True,
    )
    row = result._estimate.rows[0]
    data = row.source.learning_set(0)
    columns = [
        row.settings.fit(row.source.set_of(data.x, y), 0).predict(row.source.test_inputs) for y in np.eye(20)
    ]
    exact, found = 0.25 * (np.array(columns) ** 2).sum(axis=0).mean(), terms(result)
    for term, value in (("variance", exact), ("variance_labels", exact), ("variance_inputs", 0)):
        assert found[term]["low"] <= value <= found[term]["high"]


@pytest.mark.parametrize("learner", [{"kind": "tree"}, {"kind": "extra_trees", "size": 2}])
def test_with_no_noise_no_variance_comes_from_the_labels(learner):
    found = terms(run(formula("sin(6*x)", noise=0), learner, variance_sources=True))
    assert found["variance_labels"]["value"] == 0 < found["variance_inputs"]["value"]
    assert found["variance"]["value"] == pytest.approx(
        found["variance_inputs"]["value"] + found.get("variance_own", {"value": 0})["value"]
    )


@pytest.mark.parametrize(
    ("shape", "skewness", "least_kurtosis"),
    [("gaussian", 0, -0.1), ("student", 0, 3), ("lognormal", 3.26, 10)],
)
def test_noise_is_centred_and_scaled_whatever_its_shape(shape, skewness, least_kurtosis):
    y = parse_problem(formula("0", noise=2, noise_distribution=shape)).draw(0, (0,), 400_000)[1]
    assert (y.mean(), y.std()) == pytest.approx((0, 2), abs=0.03)
    assert skew(y) == pytest.approx(skewness, abs=0.3) and kurtosis(y) > least_kurtosis


@pytest.mark.parametrize("correlation", [0.8, -0.4])
def test_gaussian_inputs_have_their_correlation(correlation):
    x, y = parse_problem(
        formula("sum(x*x1) - 3", noise=0, inputs=3, input_distribution="gaussian", correlation=correlation)
    ).draw(0, (0,), 100_000)
    assert np.cov(x.T) == pytest.approx(np.where(np.eye(3), 1, correlation), abs=0.02)
    assert y == pytest.approx(x.sum(axis=1) * x[:, 0] - 3)


def test_named_points_carry_no_doubt_of_their_own():
    found = terms(
        run(
            formula("x", noise=0, test_points=[[0], [10]]),
            {"kind": "mean"},
            learning_size=1000,
            learning_sets=50,
        )
    )["bias2"]
    deviation = 9 * (1 / 12 / 1000 / 50) ** 0.5  # the slope of bias² in the mean, times its standard error
    assert found["value"] == pytest.approx((0.25 + 9.5**2) / 2, abs=4 * deviation)
    assert found["high"] - found["low"] == pytest.approx(4 * deviation, rel=0.4)


def test_classes_from_a_formula_have_its_bayes_error():
    found = terms(run(formula("0.2 + 0.6 * (x1 > x2)", task="classification"), {"kind": "lda"}))
    assert found["noise"]["value"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    "keys",
    [
        {"test_low": 1, "test_high": 2},
        {"test_points": [0.5]},
        {"test_points": [[3], [0]], "inputs": 3},
        {"task": "classification"},
        {"input_distribution": "gaussian"},
    ],
)
def test_every_view_draws_and_shades_the_learning_range_where_the_tests_have_another(keys):
    choice = {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": [1, 5]}
    estimate = run(
        formula(**keys), {"kind": "spline"}, {"kind": "local"}, choice, variance_sources=True
    )._estimate
    figures = {view: figure_of(Scene(estimate), view) for view in views_of(estimate)}
    assert all(figure.panels or figure.note for figure in figures.values())
    panels = figures["overview"].panels if "overview" in figures else ()
    is_shaded = any(mark.label == "learning range" for panel in panels for mark in panel.marks)
    assert is_shaded == ("test_low" in keys or "inputs" in keys)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"correlation": 0.5}, "needs input_distribution"),
        ({"input_distribution": "gaussian", "inputs": 5, "correlation": -0.5}, "at least -0.25"),
        ({"function": "x1 + x2", "test_points": [[1]]}, "needs 2 numbers"),
        ({"input_distribution": "gaussian", "low": -3}, "needs input_distribution"),
        ({"task": "classification", "noise": 0.5}, "needs task"),
        ({"function": "sum(x1 + x2)"}, "plain x"),
        ({"test_low": 2}, "no test range"),
        ({"test_low": 0.5, "test_points": [[1]]}, "no test_points"),
        ({"test_high": 2, "test_points": [[1]]}, "no test_points"),
        ({"function": "2*x", "task": "classification"}, "must be a probability"),
        ({"function": "sqrt(x)", "test_low": -1}, "is undefined"),
        ({"function": "sum(x1, x2)"}, "sum takes one"),
    ],
)
def test_what_cannot_be_meant_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        run(formula(**keys))


def test_leave_one_out_estimates_the_true_error_of_least_squares():
    choice = {
        "kind": "select",
        "base": {"kind": "polynomial"},
        "parameter": "degree",
        "values": [0, 1, 2],
        "by": "loo",
    }
    estimate = run(formula(noise=1), choice, learning_size=100, learning_sets=60)._estimate
    curves = {mark.label: mark.y for mark in figure_of(Scene(estimate), "validation").panels[0].marks}
    assert curves["true error"] == pytest.approx([1 + 1 / 12 + 0.011, 1.02, 1.03], abs=0.015)
    assert curves["mean estimate"] == pytest.approx(curves["true error"], abs=0.06)


def test_a_live_estimator_runs_beside_the_built_in_ones_is_left_alone_and_can_be_saved(tmp_path):
    own = make_pipeline(StandardScaler(), LinearRegression())
    bagged = {"kind": "bagging", "size": 2, "base": {"kind": "sklearn", "estimator": Ridge}}
    with pytest.raises(InputError, match=r"learners\[1\].*fit and predict"):
        run(formula(), bagged)
    bagged["base"]["estimator"] = lambda: Ridge()
    result = run(
        {"kind": "friedman1"},
        LINE,
        {"kind": "sklearn", "estimator": own, "name": "Mine"},
        bagged,
        learning_size=40,
    )
    for term in ("noise", "bias2", "variance"):
        assert terms(result, 1)[term] == pytest.approx(terms(result, 0)[term])
    assert not hasattr(own[-1], "coef_")
    result.save(tmp_path / "work.bvdesk")
    assert bvdesk.load(tmp_path / "work.bvdesk").to_dict()["rows"] == result.to_dict()["rows"]
    with pytest.raises(InputError, match="live Python estimator"):
        bvdesk.run(tmp_path / "work.bvdesk", learning_sets=20)


def test_a_live_estimator_is_swept_and_checked_against_the_problem():
    sweep = {"parameter": "params.alpha", "values": [0.1, 10]}
    live, named = (
        run({"kind": "sine"}, {"kind": "sklearn", "estimator": one}, sweep=sweep)
        for one in (Ridge(), "sklearn.linear_model.Ridge")
    )
    assert [terms(live, at) for at in (0, 1)] == [terms(named, at) for at in (0, 1)]
    with pytest.raises(InputError, match="which is a classifier"):
        run({"kind": "sine"}, {"kind": "sklearn", "estimator": LogisticRegression()})
