"""What the lessons on complexity, variance reduction and trees say is what their results show."""

import numpy as np
import pytest
from pytest import approx

from tests.chance import agree, exceeds, figure
from tests.lessons.runs import (
    best,
    bias,
    by_learner,
    by_value,
    curve,
    error,
    falls,
    rises,
    rows,
    term,
    variance,
)
from tests.published import lesson_rows

pytestmark = pytest.mark.slow


def mean_tests(row):
    return row.measures["tests"]


@pytest.mark.parametrize(
    ("name", "simple", "rich"),
    [
        ("complexity-mlp", 1, 30),
        ("complexity-tree", 1, 499),
        ("complexity-knn", 50, 1),
        ("early-stopping", 10, 2000),
        ("weight-decay", 30, 0.03),
    ],
)
def test_complexity_trades_bias_for_variance_and_is_best_in_between(name, simple, rich):
    swept = by_value(name)
    simple, middling, rich = swept[simple], swept[best(swept)], swept[rich]
    assert error(middling) < 0.9 * min(error(simple), error(rich))
    assert bias(simple) > bias(middling) and variance(rich) > 1.3 * variance(middling)
    assert falls([term(row, "train_error") for row in (simple, middling, rich)])


def test_a_harder_bayes_model_raises_the_bias():
    swept = by_value("bayes-complexity")
    assert rises(curve(swept, "bias2"))
    assert variance(swept[40]) > variance(swept[3])


def test_noise_raises_a_trees_variance_and_hardly_its_bias():
    swept = by_value("noise")
    assert rises(curve(swept, "variance")) and variance(swept[0]) > 1
    assert np.ptp(curve(swept, "bias2")) < np.ptp(curve(swept, "variance")) / 20


def test_more_data_lowers_only_a_linear_models_variance():
    swept = by_value("size-linear")
    assert falls(curve(swept, "variance"))
    assert curve(swept, "bias2") == approx(bias(swept[2000]), rel=0.05)


def test_four_times_the_data_leaves_a_quarter_of_a_linear_models_variance():
    sizes = {"parameter": "learning_size", "values": [500, 2000]}
    found = lesson_rows("size-linear", sweep=sizes, learning_sets=400)
    fewer, more = (figure(row["terms"]["variance"]) for row in found)
    assert agree(more * 4, fewer)


def test_more_data_lowers_both_terms_of_a_full_tree():
    swept = by_value("size-tree")
    assert falls(curve(swept, "variance")) and falls(curve(swept, "bias2"))
    assert variance(swept[2000]) > max(bias(swept[2000]), term(swept[2000], "noise"))


def test_learners_err_for_different_reasons():
    found = by_learner("learners")
    assert {name for name, row in found.items() if bias(row) > variance(row)} == {"Linear", "10-NN"}
    assert best(found) == "Network 10"


@pytest.mark.parametrize(("name", "step"), [("pruning", 1), ("early-stopping", 2)])
def test_holding_a_model_back_saves_more_variance_than_it_adds_bias(name, step):
    free, restrained = rows(name, step)
    assert variance(free) - variance(restrained) > bias(restrained) - bias(free) > 0


def test_a_validated_size_comes_close_to_the_best_one():
    least = curve(by_value("pruning", 2), "error").min()
    assert error(rows("pruning", 2)[-1]) == approx(least, rel=0.05)


def test_bagging_removes_variance_and_leaves_the_bias():
    small, bagged_small, full, bagged_full = rows("bagging", 1)
    for single, bagged in ((small, bagged_small), (full, bagged_full)):
        assert variance(bagged) < variance(single) / 3
        assert abs(bias(bagged) - bias(single)) < (variance(single) - variance(bagged)) / 4


def test_one_bagged_tree_is_worse_than_the_plain_one_and_more_never_hurt():
    swept, plain = by_value("bagging", 2), rows("bagging", 2)[-1]
    assert error(swept[1]) > error(plain) > error(swept[2])
    assert falls(curve(swept, "error"))


@pytest.mark.parametrize(("step", "first", "size"), [(1, 0, 25), (1, 2, 25), (2, 0, 5)])
def test_averaging_divides_the_variance_from_own_randomness(step, first, size):
    single, averaged = rows("perturb-and-combine", step)[first : first + 2]
    assert term(single, "variance_own") > variance(single) / 3
    assert agree(figure(averaged.terms["variance_own"]) * size, figure(single.terms["variance_own"]))
    assert error(averaged) < error(single)


def test_noise_on_the_test_case_is_a_trade_off_of_its_own():
    table, swept = by_value("dual-perturb-combine", 1), by_value("dual-perturb-combine", 2)
    assert falls(curve(table, "variance")) and best(table) == 0.5
    assert error(table[0.5]) == approx(error(table[0]) / 2, rel=0.1)
    assert 0.3 <= best(swept) <= 0.6


def test_a_smoothed_tree_goes_four_fifths_of_the_way_to_bagging():
    swept, bagged = by_value("dual-perturb-combine", 2), rows("dual-perturb-combine", 2)[-1]
    smoothed = swept[best(swept)]
    gained, left = figure(swept[0].minus(smoothed, "error")), figure(smoothed.minus(bagged, "error"))
    assert exceeds(gained, left * 4)


def test_noise_on_the_test_case_spares_a_quarter_of_the_mistakes_on_waveform():
    tree, smoothed = rows("dual-perturb-combine", 3)
    assert error(smoothed) < 0.75 * error(tree)
    assert variance(tree) - variance(smoothed) > bias(tree) - bias(smoothed)


def test_a_prior_and_a_margin_both_keep_variance_down():
    found = by_learner("other-approaches")
    for name in ("Bayesian cubic", "SVM"):
        assert variance(found[name]) < 0.6 * variance(found["Cubic"])
        assert bias(found[name]) > bias(found["Cubic"])
        assert error(found[name]) < error(found["Bagged trees"])


def test_early_tests_catch_the_layout_and_late_ones_only_the_learning_set():
    swept = by_value("tree-induction")
    assert [mean_tests(swept[size]) for size in (1, 2, 3)] == [1, 2, 3]
    assert error(swept[3]) < error(swept[1]) / 2
    assert error(swept[20]) > error(swept[4])
    assert falls(curve(swept, "train_error"))


def test_variance_is_about_half_of_a_trees_error_or_more():
    swept = by_value("tree-variance", 1)
    assert len(swept) == 7
    assert (curve(swept, "variance") > 0.45 * curve(swept, "error")).all()


def test_leaf_values_matter_only_in_a_large_tree():
    shares = [term(row, "variance_leaves") / variance(row) for row in rows("tree-variance", 2)]
    assert shares[0] < 0.1 and rises(shares) and shares[-1] > 0.5


def test_the_root_varies_and_averaging_steadies_its_threshold():
    plain, stabilised = (row.measures for row in rows("threshold-stability", 1))
    assert plain["root_input_share"] < 0.7
    assert stabilised["root_threshold_sd"] ** 2 < plain["root_threshold_sd"] ** 2 / 2


def test_pruning_and_stabilising_buy_clarity_and_not_accuracy():
    full, *others = rows("threshold-stability", 2)
    for row in others:
        assert error(row) == approx(error(full), abs=0.015)
        assert mean_tests(row) < 0.65 * mean_tests(full)
        assert variance(row) < variance(full) and bias(row) > bias(full)


def test_random_trees_start_worse_than_one_tree_and_end_better_than_bagging():
    swept, largest = by_value("random-trees"), by_learner("random-trees")
    plain = largest["One plain tree"]
    assert error(swept[1]) > error(plain) > error(largest["Bagging"]) > error(swept[25])
    assert variance(plain) - variance(swept[25]) > 0.75 * (error(plain) - error(swept[25]))


@pytest.mark.parametrize("step", [1, 2])
def test_a_fuzzy_tree_keeps_its_tests_and_loses_its_jumps(step):
    sharp, fuzzy = rows("fuzzy-tree", step)
    assert mean_tests(fuzzy) == mean_tests(sharp)
    assert len(np.unique(sharp.curves[0, :, 0])) <= 8 < 50 < len(np.unique(fuzzy.curves[0, :, 0]))
    assert variance(fuzzy) < variance(sharp)


def test_no_treatment_of_a_tree_wins_on_every_count():
    full, steady, bagging, random, dual = rows("tree-synthesis")
    assert max(error(bagging), error(random)) < error(dual) < min(error(full), error(steady))
    assert min(mean_tests(bagging), mean_tests(random)) > 1000
    assert max(mean_tests(steady), mean_tests(dual)) < mean_tests(full)
    assert steady.measures["root_threshold_sd"] < full.measures["root_threshold_sd"]


def test_variance_peaks_at_interpolation_and_falls_beyond_it():
    swept = by_value("double-descent")
    assert max(swept, key=lambda count: variance(swept[count])) == 14
    assert term(swept[14], "train_error") == approx(0)
    assert variance(swept[60]) < variance(swept[14]) / 10
    assert best(swept) < 14


def test_only_disjoint_sets_find_the_true_variance():
    truth, disjoint, subsample, bootstrap = rows("protocols")
    assert variance(disjoint) == approx(variance(truth), rel=0.1)
    assert max(variance(subsample), variance(bootstrap)) < 0.85 * variance(truth)
    assert error(bootstrap) > error(truth)


@pytest.mark.parametrize("step", [1, 2])
def test_shuffling_flatters_the_nearest_neighbour_and_the_honest_split_does_not(step):
    found = {(row.learner, row.sweep_value): figure(row.terms["error"]) for row in rows("leakage", step)}
    assert agree(found["k-NN", "honest"], found["k-NN", "truth"], 1)
    assert exceeds(found["k-NN", "truth"] * 0.5, found["k-NN", "shuffled"])
    assert exceeds(found["Linear", "shuffled"], found["k-NN", "shuffled"])
    assert step == 2 or exceeds(found["k-NN", "truth"], found["Linear", "truth"])
