"""What the lessons on estimators, curve fitting and classes say is what their results show."""

from math import comb

import numpy as np
import pytest
from pytest import approx

from bvdesk.engine.refits import ModelOf, refit
from tests.chance import agree, figure, reach_among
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
    scene,
    term,
    variance,
)
from tests.published import lesson_rows

pytestmark = pytest.mark.slow


def coefficients(name, step, value):
    shown = scene(name, step)
    return refit(shown.estimate, by_value(name, step)[value], ModelOf(0)).explanation.values[:, 0]


def test_the_mean_has_no_bias_and_a_fifth_of_the_noise_as_variance():
    (mean,) = rows("height", 1)
    assert term(mean, "noise") == 49
    assert bias(mean) == approx(0, abs=0.1)
    assert agree(figure(mean.terms["variance"]), 49 / 5)


def test_shrinking_follows_its_closed_form_and_beats_the_mean():
    swept = by_value("height", 2)
    strength = np.array(list(swept))
    assert curve(swept, "bias2") == approx((strength / (strength + 5)) ** 2 * 4, abs=0.15)
    assert curve(swept, "variance") == approx(5 * 49 / (strength + 5) ** 2, rel=0.1)
    assert best(swept) == 12.25


def test_the_best_prior_is_as_wide_as_it_is_wrong_and_is_the_shrunk_mean():
    swept = by_value("prior-and-posterior", 4)
    assert best(swept) == 2
    assert error(swept[2]) == approx(error(by_value("height", 2)[49 / 2**2]))


def test_the_likeliest_variance_runs_low_yet_errs_less():
    likeliest, unbiased = rows("variance-estimators", 1)
    assert likeliest.average_model[0, 0] == approx(4 / 5, abs=0.04)
    assert unbiased.average_model[0, 0] == approx(1, abs=0.05)
    likeliest, unbiased = rows("variance-estimators", 2)
    assert likeliest.minus(unbiased, "error").high < 0


def test_a_line_errs_by_bias_and_one_neighbour_by_variance():
    line, neighbour = rows("pointwise", 1)
    assert bias(line) > 5 * variance(line)
    assert variance(neighbour) > 50 * bias(neighbour)
    line, _ = rows("pointwise", 2)
    assert line.pointwise["bias2"].min() < 0.01 and line.pointwise["bias2"].max() > 2


def test_one_neighbour_copies_the_noise_everywhere():
    sets = 2000
    learners = [{"kind": "knn", "k": 1}]
    (neighbour,) = lesson_rows("pointwise", 2, learning_sets=sets, test_size=200, learners=learners)
    terms = neighbour["pointwise"]["terms"]
    ratios = np.divide(terms["variance"], terms["noise"])
    chance = reach_among(len(ratios)) * np.sqrt(2 / (sets - 1))
    # The neighbour's place varies too, by at most 1 / N, on a slope of at most 4π.
    moving = (4 * np.pi / neighbour["learning_size"]) ** 2
    assert 1 - chance < ratios.min() and ratios.max() < (1 + moving) * (1 + chance)


def test_low_degrees_have_bias_and_degree_nine_has_variance():
    found = by_learner("curve-fitting", 1)
    assert best(found) == "Degree 3"
    assert all(bias(found[name]) > 5 * variance(found[name]) for name in ("Degree 0", "Degree 1"))
    assert variance(found["Degree 9"]) > 10 * variance(found["Degree 3"])


def test_the_training_error_falls_to_zero_while_the_test_error_turns_up():
    swept = by_value("curve-fitting", 2)
    assert falls(curve(swept, "train_error"))
    assert term(swept[9], "train_error") == approx(0)
    assert error(swept[9]) > 3 * error(swept[best(swept)])


@pytest.mark.parametrize(
    ("degree", "printed"), [(0, [0.19]), (1, [0.82, -1.27]), (3, [0.31, 7.99, -25.43, 17.37])]
)
def test_the_first_set_gives_bishops_coefficients(degree, printed):
    assert coefficients("curve-fitting", 3, degree) == approx(printed, abs=0.005)


def test_degree_nine_gives_bishops_huge_coefficients():
    printed = [0.35, 232.37, -5321.83, 48568.31, -231639.30]
    printed += [640042.26, -1061800.52, 1042400.18, -557682.99, 125201.43]
    assert coefficients("curve-fitting", 3, 9) == approx(printed, abs=0.125)


def test_more_data_lowers_the_variance_as_one_over_n():
    swept = by_value("more-data")
    assert falls(curve(swept, "error")) and rises(curve(swept, "train_error"))
    # The lesson's noise · p / N is a limit. On a grid of 100 points, least squares gives the exact value.
    grid, cases = np.linspace(0, 1, 100), (np.arange(1000) + 0.5) / 1000
    weights = np.vander(cases, 10) @ np.linalg.pinv(np.vander(grid, 10))
    exact = 0.3**2 * (weights**2).sum(axis=1).mean()
    assert agree(figure(swept[100].terms["variance"]), exact)
    assert 0.9 < exact / (0.3**2 * 10 / 100) < 1


def test_a_light_penalty_beats_none_and_a_heavy_one():
    free, light, heavy = rows("regularization", 1)
    assert variance(light) < variance(free) / 5
    assert bias(heavy) > 10 * variance(heavy)
    assert error(light) < min(error(free), error(heavy)) / 2
    swept = by_value("regularization", 2)
    assert rises(curve(swept, "train_error"))
    assert -20 < best(swept) < -4


@pytest.mark.parametrize(
    ("ln_lambda", "printed"),
    [
        (-16.0813, [0.35, 4.74, -0.77, -31.97, -3.89, 55.28, 41.32, -45.95, -91.53, 72.68]),
        (2.3026, [0.13, -0.05, -0.06, -0.05, -0.03, -0.02, -0.01, -0.00, 0.00, 0.01]),
    ],
)
def test_bishops_penalised_columns_appear_where_the_lesson_says(ln_lambda, printed):
    assert coefficients("regularization", 3, ln_lambda) == approx(printed, abs=0.01)


def test_a_penalty_trades_variance_for_bias():
    swept = by_value("tradeoff")
    assert len(swept) == 50 and {-2.4, -0.31, 2.6} <= set(swept)
    assert falls(curve(swept, "variance"))
    assert bias(swept[-2.4]) < bias(swept[-0.31]) < bias(swept[2.6])
    assert -1 < best(swept) < 0.5


def test_higher_orders_lose_bias_and_gain_variance():
    first, third, fifth = rows("polynomial-order", 1)
    assert bias(first) > bias(third) > bias(fifth)
    assert variance(fifth) > 1.5 * max(variance(first), variance(third))
    assert best(by_value("polynomial-order", 2)) in (3, 4)


def test_every_procedure_picks_degree_three_most_often():
    shares = {row.learner: row.pick_shares() for step in (1, 2) for row in rows("model-selection", step)}
    assert {name: int(share.argmax()) + 1 for name, share in shares.items()} == dict.fromkeys(shares, 3)
    assert shares["Hold-out"].max() < min(shares["k-fold"].max(), shares["Leave-one-out"].max())
    assert shares["AIC"][3:].sum() > shares["MDL"][3:].sum()


def test_choosing_costs_variance_but_beats_a_bad_guess():
    right, stiff, flexible, *procedures = rows("model-selection", 3)
    for procedure in procedures:
        assert variance(right) < variance(procedure) < variance(flexible)
        assert error(right) < error(procedure) < min(error(stiff), error(flexible))


def test_a_validated_penalty_comes_close_to_the_best_one():
    least = curve(by_value("model-selection", 4), "error").min()
    assert least < error(rows("model-selection", 4)[-1]) < 1.2 * least


def test_a_straight_boundary_is_biased_and_its_variance_helps_there():
    linear, tree = rows("classification", 1)
    assert bias(linear) > 2 * bias(tree) and variance(tree) > 2 * variance(linear)
    points = rows("classification", 2)[0].pointwise
    on_biased_inputs = points["variance"][points["bias2"] > 0]
    assert on_biased_inputs.max() <= 0 and on_biased_inputs.mean() < 0


@pytest.mark.parametrize("step", [1, 2])
def test_on_a_biased_case_the_shakier_learner_errs_less(step):
    steady, shaky = rows("instability-helps", step)
    for row, heads_needed in ((steady, 11), (shaky, 9)):
        share = sum(comb(11, k) * 0.7**k * 0.3 ** (11 - k) for k in range(heads_needed, 12))
        assert error(row) == approx(0.7 - 0.4 * share, abs=0.02)
    assert bias(steady) == approx(bias(shaky))
    assert variance(shaky) < variance(steady) < 0


@pytest.mark.parametrize(
    ("step", "scheme"), list(enumerate(["domingos", "kohavi_wolpert", "james", "breiman"], start=1))
)
def test_the_decompositions_agree_on_the_error_and_the_diagnosis(step, scheme):
    linear, tree = rows("zero-one-decompositions", step)
    assert scene("zero-one-decompositions", step).estimate.decomposition.name == scheme
    assert sum(term(tree, part) for part in tree.parts) == approx(error(rows("zero-one-decompositions")[1]))
    assert bias(linear) > bias(tree) and variance(tree) > variance(linear)


def test_probability_losses_have_no_negative_term_and_the_log_loss_smooths_more():
    brier, log = by_value("probability-losses", 1), by_value("probability-losses", 2)
    for swept in (brier, log):
        assert all(term(row, part) > 0 for row in swept.values() for part in row.parts)
        assert variance(swept[1]) > 10 * variance(swept[50]) and bias(swept[70]) > 5 * bias(swept[15])
    assert 1 < best(brier) <= best(log) < 70
    assert error(log[1]) / error(log[best(log)]) > error(brier[1]) / error(brier[best(brier)])
