"""Whole runs against brute force and closed forms."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from bvdesk.engine.warnings import warnings_of
from bvdesk.problems.generated.regression import Friedman1
from tests.chance import SEED, agree, figure, printed
from tests.decomposition import by_definition
from tests.engine.running import all_predictions, estimate_of, row_of, sweep, values

DECOMPOSITIONS = ("domingos", "kohavi_wolpert", "james", "breiman")
SCHEMES = ("squared", "brier", "log", *DECOMPOSITIONS)
GRID = {"kind": "sine", "design": "grid"}
GRID_SIZE = 12


def scheme_settings(scheme):
    return {"decomposition": scheme} if scheme in DECOMPOSITIONS else {"loss": scheme}


def polynomial(degree):
    return {"kind": "polynomial", "degree": degree}


def least_squares_on_the_grid(degree, x):
    """The prediction at x is linear in the targets, which gives its mean and variance exactly."""
    grid = np.linspace(0, 1, GRID_SIZE)
    weights = np.vander(x, degree + 1) @ np.linalg.pinv(np.vander(grid, degree + 1))
    bias2 = np.mean((weights @ np.sin(2 * np.pi * grid) - np.sin(2 * np.pi * x)) ** 2)
    variance = 0.3**2 * np.mean((weights**2).sum(axis=1))
    return {"error": 0.3**2 + bias2 + variance, "bias2": bias2, "variance": variance}


def is_near(interval, value):
    """Within twice the 95% half-width, which chance almost never exceeds."""
    return abs(interval.value - value) <= 2 * interval.half_width + 1e-12


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_generated_problem_gives_the_terms_of_the_whole_prediction_matrix(scheme):
    problem = "sine" if scheme == "squared" else {"kind": "gaussians", "classes": 3}
    settings = {"sweep": sweep("k", 1, 4), "learning_sets": 24, "test_size": 15} | scheme_settings(scheme)
    for row in estimate_of(problem, "knn", **settings).rows:
        predictions, truth = all_predictions(row), row.source.truth
        each = [by_definition.of_scheme(scheme, predictions[:, at], truth[at], 0.09) for at in range(15)]
        for name, value in by_definition.mean_of(each).items():
            assert row.terms[name].value == pytest.approx(value, abs=1e-10)
            assert row.pointwise[name] == pytest.approx([one[name] for one in each], abs=1e-10)
        assert sum(row.terms[part].value for part in row.parts) == pytest.approx(row.terms["error"].value)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("protocol", ["disjoint", "subsample", "bootstrap"])
@pytest.mark.parametrize("test_size", [20, 2000])
def test_a_table_gives_the_terms_of_the_whole_prediction_matrix(scheme, protocol, test_size):
    kind = (
        {"kind": "friedman1_table", "rows": 120}
        if scheme == "squared"
        else {"kind": "sample", "name": "iris"}
    )
    settings = {"learning_size": 12, "test_size": test_size} | scheme_settings(scheme)
    row = row_of(kind | {"protocol": protocol}, {"kind": "knn", "k": 3}, **settings)
    each, weights = [], []
    for at_case, truth in zip(all_predictions(row).transpose(1, 0, 2), row.source.truth, strict=True):
        made = at_case[~np.isnan(at_case[:, 0])]
        if len(made) < 2:
            continue
        terms = by_definition.of_scheme(scheme, made, truth)
        if protocol == "disjoint" and scheme in ("squared", "brier"):
            terms["variance"] = ((made[::2] - made[1::2]) ** 2).sum(axis=1).mean() / 2
        if protocol == "disjoint" and scheme == "kohavi_wolpert":
            terms["variance"] = np.mean(made[::2].argmax(axis=1) != made[1::2].argmax(axis=1)) / 2
        each.append(terms)
        weights.append(len(made))
    expected, found = by_definition.mean_of(each, weights), values(row)
    assert (found["error"], found["variance"]) == pytest.approx((expected["error"], expected["variance"]))
    assert row.parts == ("bias2_plus_noise", "variance")
    assert not {"noise", "bias2"} & set(found)
    assert found["bias2_plus_noise"] + found["variance"] == pytest.approx(found["error"])


def test_the_training_error_is_the_loss_on_the_learning_sets():
    row = row_of("gaussian", "mean")
    expected = np.mean([row.source.learning_set(number).y.var() for number in range(row.sets)])
    assert row.terms["train_error"].value == pytest.approx(expected)


def test_least_squares_on_a_grid_matches_its_closed_form():
    settings = {"learning_size": GRID_SIZE, "learning_sets": 1500, "sweep": sweep("degree", 1, 3, 5)}
    for row in estimate_of(GRID, "polynomial", **settings).rows:
        expected = least_squares_on_the_grid(row.sweep_value, row.source.test_inputs[:, 0])
        assert values(row)["variance"] == pytest.approx(expected["variance"], rel=0.08)
        assert values(row)["bias2"] == pytest.approx(expected["bias2"], abs=0.003)


@cache
def runs_on_the_grid(sets):
    settings = {"learning_size": GRID_SIZE, "learning_sets": sets, "test_size": 200}
    return [estimate_of(GRID, polynomial(1), polynomial(3), seed=seed, **settings) for seed in range(120)]


def population_on_the_grid(degree):
    return least_squares_on_the_grid(degree, (np.arange(10_000) + 0.5) / 10_000)


@pytest.mark.parametrize("term", ["bias2", "variance"])
@pytest.mark.slow
def test_estimates_from_two_sets_average_to_the_truth(term):
    found = [estimate.rows[1].terms[term].value for estimate in runs_on_the_grid(2)]
    assert np.mean(found) == pytest.approx(population_on_the_grid(3)[term], abs=3 * stats.sem(found))
    # Leaving out either correction would move the term by half the variance.
    assert 3 * stats.sem(found) < population_on_the_grid(3)["variance"] / 2


@pytest.mark.parametrize("term", ["error", "bias2", "variance"])
@pytest.mark.slow
def test_intervals_and_paired_differences_cover_the_truth_in_nine_seeds_of_ten(term):
    stiff, flexible = population_on_the_grid(1)[term], population_on_the_grid(3)[term]
    covered = [
        [
            interval.low <= truth <= interval.high
            for interval, truth in (
                (first.terms[term], stiff),
                (second.terms[term], flexible),
                (second.minus(first, term), flexible - stiff),
            )
        ]
        for first, second in (estimate.rows for estimate in runs_on_the_grid(50))
    ]
    assert (np.mean(covered, axis=0) >= 0.9).all(), np.mean(covered, axis=0)


@pytest.mark.slow
def test_the_disjoint_protocol_is_within_five_per_cent_of_the_truth_on_average():
    learners = "linear", {"kind": "knn", "k": 1}, {"kind": "knn", "k": 10}, "tree"

    def mean_terms(protocol, seeds):
        problem = {"kind": "friedman1_table", "protocol": protocol}
        runs = (estimate_of(problem, *learners, seed=seed, test_size=500) for seed in seeds)
        terms = [[[values(row)["error"], values(row)["variance"]] for row in run.rows] for run in runs]
        return np.mean(terms, axis=0)

    assert mean_terms("disjoint", range(50)) == pytest.approx(mean_terms("truth", range(50, 100)), rel=0.05)


@pytest.mark.parametrize(
    "learner", [polynomial(3), {"kind": "knn", "k": 3}, {"kind": "tree", "max_tests": 4}]
)
def test_a_target_near_a_billion_loses_no_digits(learner):
    near_zero, shifted = (
        values(row_of({"kind": "formula", "function": f"{offset} + sin(6*x)"}, learner))
        for offset in (0, 1e9)
    )
    assert shifted == pytest.approx(near_zero, rel=1e-3, abs=1e-6)


def test_a_target_near_a_billion_in_a_table_loses_no_digits(tmp_path):
    x, y = Friedman1().draw(0, (0,), 100)
    found = []
    for offset in (0, 1e9):
        np.savetxt(tmp_path / "table.csv", np.column_stack([x, y + offset]), "%.7f", ",")
        found.append(values(row_of({"kind": "table", "path": str(tmp_path / "table.csv")}, "linear")))
    assert found[1] == pytest.approx(found[0], rel=1e-5)


def test_the_shrunk_mean_matches_its_closed_form():
    for row in estimate_of(
        "gaussian", "shrunk_mean", learning_sets=2000, sweep=sweep("strength", 0, 12)
    ).rows:
        total = row.sweep_value + 5
        assert row.terms["noise"].value == 49
        assert is_near(row.terms["bias2"], (row.sweep_value / total * (178 - 180)) ** 2)
        assert is_near(row.terms["variance"], 5 * 49 / total**2)


def test_the_variance_estimators_match_their_closed_forms():
    problem = {"kind": "gaussian", "sd": 2, "estimand": "variance"}
    for row in estimate_of(problem, "sample_variance", learning_sets=2000, sweep=sweep("ddof", 0, 1)).rows:
        divisor = 5 - row.sweep_value
        assert is_near(row.terms["bias2"], (4 * 4 / divisor - 4) ** 2)
        assert is_near(row.terms["variance"], 2 * 16 * 4 / divisor**2)


def test_the_majority_of_a_coin_matches_its_binomial_tail():
    for row in estimate_of("coin", "majority", learning_sets=2000, sweep=sweep("strength", 0, 5, 6, 10)).rows:
        wins = [heads for heads in range(12) if heads >= 11 - heads + row.sweep_value]
        chance = stats.binom.pmf(wins, 11, 0.7).sum()
        assert row.settings.chance_of_first(0.7, 11) == pytest.approx(chance)
        assert is_near(row.terms["error"], 0.3 * chance + 0.7 * (1 - chance))


@pytest.mark.parametrize(("tests", "reference"), [(3, "0.11 2.2 4.0"), ("none", "4.3 6.2 7.4")])
@pytest.mark.slow
def test_a_trees_variance_splits_into_leaves_thresholds_and_structure(tests, reference):
    settings = {"variance_sources": True, "learning_sets": 200, "test_size": 500, "seed": SEED}
    terms = row_of("friedman1", {"kind": "tree", "max_tests": tests}, **settings).terms
    leaves, thresholds, structure = (
        figure(terms[f"variance_{part}"]) for part in ("leaves", "thresholds", "structure")
    )
    whole = figure(terms["variance"])
    assert (leaves + thresholds + structure).value == pytest.approx(whole.value)
    # The reference is a separate simulation without intervals, taken to be as uncertain as this run.
    for stage, text in zip((leaves, leaves + thresholds, whole), reference.split(), strict=True):
        assert agree(stage, printed(text, stage.half_width))


def test_more_members_divide_the_variance_from_own_randomness_and_leave_the_rest():
    settings = {
        "variance_sources": True,
        "learning_sets": 60,
        "learning_size": 60,
        "sweep": sweep("size", 1, 5),
    }
    one, five, fixed = estimate_of("friedman1", "extra_trees", "knn", **settings).rows
    assert is_near(five.terms["variance_own"], one.terms["variance_own"].value / 5)
    assert is_near(five.minus(one, "variance_data"), 0)
    assert fixed.terms["variance_own"].value == 0


@pytest.mark.parametrize("protocol", ["disjoint", "subsample", "bootstrap"])
@pytest.mark.parametrize(
    ("base", "parameter", "candidates", "procedures"),
    [
        ("knn", "k", [10, 3, 1], ["holdout", "kfold", "loo"]),
        ("polynomial", "degree", [0, 2, 6], ["holdout", "kfold", "loo", "srm", "mdl", "aic", "evidence"]),
    ],
)
def test_on_pure_noise_selection_picks_the_smoothest_model_most_often(
    tmp_path, protocol, base, parameter, candidates, procedures
):
    np.savetxt(tmp_path / "noise.csv", np.random.default_rng(0).normal(size=(400, 2)), "%.6f", ",")
    problem = {"kind": "table", "path": str(tmp_path / "noise.csv"), "protocol": protocol}
    select = {"kind": "select", "base": {"kind": base}, "parameter": parameter, "values": candidates}
    settings = {"learning_size": 60, "learning_sets": 24, "sweep": sweep("by", *procedures)}
    for row in estimate_of(problem, select, **settings).rows:
        assert np.bincount(row.measured("chosen").astype(int)).argmax() == 0, row.sweep_value


def test_heavy_tails_and_drifting_terms_are_warned_of():
    wild = estimate_of("sine", polynomial(9), learning_size=10, learning_sets=50)
    drifting = estimate_of({"kind": "sample", "name": "iris"}, "knn", decomposition="domingos")
    assert any("one learning set carries most" in sentence for sentence in warnings_of(wild))
    assert any("drift" in sentence for sentence in warnings_of(drifting))
    assert not warnings_of(estimate_of("sine", polynomial(3), learning_sets=50))


def test_a_negative_estimate_of_bias2_has_an_interval_that_holds_zero():
    found = [row_of("gaussian", "mean", seed=seed, learning_sets=40).terms["bias2"] for seed in range(20)]
    negative = [one for one in found if one.value < 0]
    assert negative
    assert not any(one.excludes_zero for one in negative)
