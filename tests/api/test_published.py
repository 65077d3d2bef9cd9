"""Checks the tables of published figures in docs/accuracy.md, through the public interface."""

import numpy as np
import pytest

from tests.chance import CHAOTIC_REACH, REACH, SEED, agree, exceeds, figure, mean_of, printed, proportion
from tests.published import LECTURE, TEST_CASES, TREE, Run, friedman, lectures_figure, lesson_rows, table

pytestmark = pytest.mark.slow


def measured(name, term):
    return friedman(name).term(name, term)


@pytest.mark.parametrize(("name", "term"), LECTURE)
def test_the_page_gives_our_figure_for_friedman(name, term):
    mean, half_width = LECTURE[name, term][1].rstrip("↑↓").split(" ± ")
    reach = CHAOTIC_REACH if name.startswith("network") else REACH
    assert agree(measured(name, term), printed(mean, float(half_width)), reach)


@pytest.mark.parametrize(("name", "term"), LECTURE)
def test_the_lectures_figure_holds_or_an_arrow_says_on_which_side_ours_lies(name, term):
    ours = measured(name, term)
    theirs = lectures_figure(name, term, ours)
    match LECTURE[name, term][1][-1]:
        case "↑":
            assert ours.value > theirs.value + theirs.rounding
        case "↓":
            assert ours.value < theirs.value - theirs.rounding
        case _:
            assert agree(ours, theirs)


def test_ten_bagged_trees_give_the_lectures_figures_for_twenty_five():
    for term in ("error", "bias2_plus_noise", "variance"):
        ours = measured("10 bagged full trees", term)
        assert agree(ours, lectures_figure("25 bagged full trees", term, ours))


def test_our_pruned_tree_has_under_half_of_the_lectures_tests():
    assert friedman("pruned tree").rows["pruned tree"]["measures"]["tests"] < 93 / 2


@pytest.mark.parametrize("term", ["error", "variance"])
def test_the_networks_come_in_the_lectures_order(term):
    order = ["network 10", "network 10-10, stopped early", "network 10-10"]
    assert sorted(order, key=lambda name: measured(name, term).value) == order


@pytest.mark.parametrize("name", ["pruned tree", "network 10-10, stopped early", "network 10, decayed"])
def test_pruning_early_stopping_and_weight_decay_trade_variance_for_bias(name):
    # Only the signs: one wild fit of the free network adds to the gap, but more to its interval.
    run = friedman(name)
    assert run.change(name, "variance").value < 0 < run.change(name, "bias2").value


@pytest.mark.parametrize("name", ["25 bagged 3-test trees", "25 bagged full trees"])
def test_bagging_moves_the_bias_by_under_a_quarter_of_the_variance_it_saves(name):
    saved, moved = friedman(name).change(name, "variance") * -1, friedman(name).change(name, "bias2")
    assert exceeds(saved, moved * 4) and exceeds(saved, moved * -4)


def assert_smoothing_gives_the_pages_errors(name, problem, pruning_rows, noise, sets):
    """Geurts (2001): a tree grows on 3000 rows and is pruned on the rest."""
    size = 3000 + pruning_rows
    tree = TREE | {"pruning": "holdout", "holdout": pruning_rows / size}
    learners = {"pruned": tree, "smoothed": {"kind": "dual_pc", "noise": noise, "base": tree}}
    run = Run(learners, problem=problem, learning_size=size, learning_sets=sets)
    columns = (cell.replace("%", "").split(", ") for cell in table("error rate")[name])
    for learner, theirs, ours in zip(learners, *columns, strict=True):
        found = run.term(learner, "error") * 100
        test_set = proportion(float(theirs) / 100, TEST_CASES) * 100
        assert agree(found, printed(theirs, test_set.half_width))
        # The page's figure is one run like this one.
        assert agree(found, printed(ours, found.half_width))
    assert exceeds(run.change("smoothed", "error") * -1)


def test_dual_perturb_and_combine_gives_the_published_errors_on_waveform():
    assert_smoothing_gives_the_pages_errors("waveform", {"kind": "waveform"}, 1000, 0.76, sets=20)


def test_dual_perturb_and_combine_gives_the_published_errors_on_satellite(public_table):
    # Two disjoint sets of this size do not fit in the table. Overlap does not bias the error.
    problem = {"kind": "table", "path": str(public_table("tables/satellite.csv")), "protocol": "subsample"}
    assert_smoothing_gives_the_pages_errors("satellite", problem, 1435, 0.17, sets=10)


def test_random_trees_err_less_than_bagging_on_waveform():
    learners = {
        "random": {"kind": "random_trees", "size": 25},
        "bagged": {"kind": "bagging", "size": 25, "base": TREE},
    }
    run = Run(learners, problem={"kind": "waveform"}, learning_size=1000, learning_sets=20)
    assert exceeds(run.change("bagged", "error"))


def test_bishops_penalty_is_within_one_per_cent_of_the_least_error():
    bases = {"kind": "gaussian_basis", "count": 24, "width": 0.05}
    penalties = (-0.31, -1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75)
    learners = {str(value): bases | {"ln_lambda": value} for value in penalties}
    run = Run(learners, problem={"kind": "sine"}, learning_size=25, learning_sets=150, test_size=500)
    assert exceeds(run.change("-1", "error")) and exceeds(run.change("0.75", "error"))
    for name in run.differences:
        assert exceeds(run.change(name, "error"), run.term("-0.31", "error") * -0.01), name


def by_normal_equations(ln_lambda, batches=20, sets=200):
    """Bishop's bias² and variance, without bvdesk."""

    def design(x):
        bumps = np.exp(-((x[..., None] - np.linspace(0, 1, 24)) ** 2) / (2 * 0.05**2))
        return np.concatenate([np.ones((*x.shape, 1)), bumps], axis=-1)

    rng, cases = np.random.default_rng(SEED), (np.arange(200) + 0.5) / 200
    x = rng.random((batches, sets, 25))
    y = np.sin(2 * np.pi * x) + 0.3 * rng.normal(size=x.shape)
    phi = design(x)
    weights = np.linalg.solve(phi.mT @ phi + np.exp(ln_lambda) * np.eye(25), phi.mT @ y[..., None])
    curves = weights[..., 0] @ design(cases).T
    variance = curves.var(axis=1, ddof=1).mean(axis=1)
    bias2 = ((curves.mean(axis=1) - np.sin(2 * np.pi * cases)) ** 2).mean(axis=1) - variance / sets
    return mean_of(bias2), mean_of(variance)


def test_bishops_three_penalties_give_their_terms():
    page = {float(penalty.replace("−", "-")): cells for penalty, cells in table("ln λ").items()}
    sweep = {"parameter": "ln_lambda", "values": list(page)}
    for row in lesson_rows("tradeoff", sweep=sweep, learning_sets=1000):
        penalty = row["sweep_value"]
        for term, text, direct in zip(
            ("bias2", "variance"), page[penalty], by_normal_equations(penalty), strict=True
        ):
            assert agree(figure(row["terms"][term]), direct), (penalty, term)
            assert agree(printed(text), direct), (penalty, term)
