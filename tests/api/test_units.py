"""Scale and units change nothing."""

import re

import numpy as np
import pandas
import pytest
from sklearn.linear_model import LinearRegression

import bvdesk
from bvdesk.learners.catalogue import LEARNERS

RNG = np.random.default_rng(0)
X = RNG.uniform(size=(120, 2))
Y = np.sin(5 * X[:, 0]) + X[:, 1] + RNG.normal(0, 0.2, 120)
TREE, CUBIC = {"kind": "tree"}, {"kind": "polynomial"}
DEGREES = {"kind": "select", "base": CUBIC, "parameter": "degree", "values": [0, 1, 3, 5]}
# Their settings are in the target's units, or their target is no quantity: see docs/reference.md.
EXEMPT = {"shrunk_mean", "sample_variance", "majority", "sklearn"}
SETTINGS = {
    "linear": [{}, {"ln_lambda": 1}, {"ln_lambda": "evidence"}],
    "tree": [
        {},
        {"pruning": "cv"},
        {"pruning": "holdout"},
        {"threshold": "mean_of_best"},
        {"threshold": "bootstrap"},
    ],
    "mlp": [{"iterations": 10}, {"iterations": 10, "weight_decay": 1, "early_stopping": True}],
    "boosting": [{"size": 20}],
    "log_scale": [],  # it cannot follow a shift of the target
    **{kind: [] for kind in ("lda", "qda", "naive_bayes")},  # they need classes
    "local": [],  # its width is in the inputs' own units
    "screened": [{"base": CUBIC, "inputs": 1}],
    "bagging": [{"base": TREE, "size": 3}],
    "average": [{"base": {"kind": "extra_trees", "size": 1}, "size": 3}],
    "dual_pc": [{"base": TREE, "noise": "auto"}, {"base": CUBIC}],
    "select": [DEGREES | {"by": by} for by in ("holdout", "kfold", "loo", "srm", "mdl", "aic", "evidence")],
}
EVERY_LEARNER = [
    {"kind": kind, **settings}
    for kind in LEARNERS
    if kind not in EXEMPT
    for settings in SETTINGS.get(kind, [{}])
]


def run_on(folder, y, x=X, learners=EVERY_LEARNER, protocol="disjoint"):
    pandas.DataFrame(x).add_prefix("input ").assign(y=y).to_csv(folder / "table.csv", index=False)
    problem = {"kind": "table", "path": str(folder / "table.csv"), "task": "regression", "protocol": protocol}
    return bvdesk.run({"problem": problem, "learners": learners, "learning_sets": 4})


def terms(result, unit=1):
    frame = result.to_frame().set_index("learner")
    assert not frame["failed"].any()
    return frame.filter(regex="error|variance|bias") / unit


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return terms(run_on(tmp_path_factory.mktemp("plain"), Y))


@pytest.mark.parametrize("power", [-160, -40, 200])
def test_scaling_the_target_by_s_scales_every_term_and_interval_by_its_square(tmp_path, plain, power):
    scaled = terms(run_on(tmp_path, 2.0**power * Y), 4.0**power)
    pandas.testing.assert_frame_equal(scaled, plain, rtol=1e-9, atol=1e-12)
    full = (terms(run_on(tmp_path, 2.0**own * Y, X, [TREE, CUBIC], "full"), 4.0**own) for own in (power, 0))
    pandas.testing.assert_frame_equal(*full, rtol=1e-9, atol=1e-12)


def test_a_scale_that_rounds_the_target_moves_only_what_breaks_ties_and_within_its_interval(tmp_path, plain):
    scaled = terms(run_on(tmp_path, 1e-12 * Y), 1e-24)
    breaks_ties = plain.index.str.contains("SVM|Boosting|Random|xtra-trees")
    pandas.testing.assert_frame_equal(scaled[~breaks_ties], plain[~breaks_ties], rtol=1e-6, atol=1e-9)
    assert scaled["error"].between(plain["error_low"], plain["error_high"]).all()


@pytest.mark.parametrize("width", [2.0**-40, 2.0**40])
def test_boosting_does_not_depend_on_the_units_of_a_generated_input(width):
    def error(high):
        problem = {"kind": "formula", "function": f"sin(6*x/{high!r})", "low": 0, "high": high}
        data = {"problem": problem, "learners": [{"kind": "boosting", "size": 20}], "learning_sets": 2}
        return bvdesk.run(data).to_frame()["error"][0]

    assert error(width) == pytest.approx(error(1.0))


def test_tiny_errors_are_shown_and_only_a_perfect_fit_makes_none(tmp_path):
    for scale in (1e-12, 1.0, 1e12):
        for y, is_perfect in ((Y, False), (X @ [1, 2], True)):
            result = run_on(tmp_path, scale * y, learners=[{"kind": "linear"}])
            result.save(tmp_path / "report.md")
            error = (tmp_path / "report.md").read_text("utf-8").splitlines()[2].split("|")[2].strip()
            assert (error == "0") == is_perfect
            assert ("makes no error" in verdict_of(result)) == is_perfect


def verdict_of(result):
    from bvdesk.figures.scene import Scene
    from bvdesk.figures.wording import verdict

    return verdict(Scene(result._estimate))


@pytest.mark.parametrize(("scale", "words"), [(1e-90, "below"), (1e90, "beyond")])
def test_a_target_whose_squares_cannot_be_summed_is_refused(tmp_path, scale, words):
    with pytest.raises(bvdesk.InputError, match=words):
        run_on(tmp_path, scale * Y)
    with pytest.raises(bvdesk.InputError, match=words):
        bvdesk.decompose(LinearRegression(), X, scale * Y)


def test_the_count_1_and_the_share_1_are_told_apart():
    learner = {"kind": "sklearn", "estimator": "sklearn.tree.DecisionTreeRegressor"}
    swept = {"parameter": "params.max_features", "values": [1, 1.0]}
    data = {"problem": {"kind": "friedman1"}, "learners": [learner], "learning_sets": 2, "sweep": swept}
    result = bvdesk.run(data, 1)
    assert re.findall(r"Regressor +(\S+)", repr(result)) == ["1", "1.0"]
    assert [label.get_text() for label in result.plot().axes[0].get_xticklabels()] == ["1", "1.0"]
