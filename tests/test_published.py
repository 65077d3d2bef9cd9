"""Published figures, reproduced through the public interface with the default seed."""

import pytest
from pytest import approx

import bvdesk

TREE = {"kind": "tree"}
SMALL_TREE = {"kind": "tree", "max_tests": 3}
NETWORK = {"kind": "mlp", "neurons": 10, "iterations": 500}
LARGE_NETWORK = {"kind": "mlp", "neurons": 10, "layers": 2, "iterations": 2000}

# Geurts (2002), on Friedman 1: each learner and its error.
GEURTS = {
    "linear": ({"kind": "linear"}, 7.0),
    "1-NN": ({"kind": "knn", "k": 1}, 15.4),
    "10-NN": ({"kind": "knn", "k": 10}, 8.5),
    "full tree": (TREE, 10.2),
    "pruned tree": (TREE | {"pruning": "cv"}, 9.1),
    "small tree": (SMALL_TREE, 14.8),
    "bagged small trees": ({"kind": "bagging", "size": 25, "base": SMALL_TREE}, 11.7),
    "bagged full trees": ({"kind": "bagging", "size": 25, "base": TREE}, 5.3),
    "dual 0.2": ({"kind": "dual_pc", "noise": 0.2, "base": TREE}, 6.3),
    "dual 0.5": ({"kind": "dual_pc", "noise": 0.5, "base": TREE}, 5.3),
    "dual 2": ({"kind": "dual_pc", "noise": 2.0, "base": TREE}, 13.3),
}
# The lecture names no optimiser, so only the order of its networks can be held.
NETWORKS = {
    "network": NETWORK,
    "decayed network": NETWORK | {"weight_decay": 1},
    "large network": LARGE_NETWORK,
    "stopped network": LARGE_NETWORK | {"early_stopping": True},
}


def values(row):
    return {name: interval["value"] for name, interval in row["terms"].items()}


def run(learners, **experiment):
    """Each learner's terms, by its name."""
    named = [learner | {"name": name} for name, learner in learners.items()]
    rows = bvdesk.run({"learners": named, **experiment}).to_dict()["rows"]
    assert not any(row["failed"] for row in rows)
    return {row["learner"]: values(row) for row in rows}


def ascending(found, term, names):
    return sorted(names, key=lambda name: found[name][term])


@pytest.fixture(scope="module")
def friedman():
    learners = {name: learner for name, (learner, _) in GEURTS.items()} | NETWORKS
    return run(learners, problem={"kind": "friedman1"}, learning_sets=50, learning_size=500, test_size=2000)


@pytest.mark.parametrize("name", GEURTS)
def test_the_lectures_errors_hold_within_fifteen_per_cent(friedman, name):
    assert friedman[name]["error"] == approx(GEURTS[name][1], rel=0.15)


@pytest.mark.parametrize(
    ("term", "order"),
    [
        ("error", ["network", "stopped network", "large network", "linear", "10-NN", "full tree", "1-NN"]),
        ("bias2_plus_noise", ["network", "large network", "full tree", "1-NN", "linear", "10-NN"]),
        ("variance", ["linear", "network", "10-NN", "large network", "full tree", "1-NN"]),
        ("error", ["dual 0.5", "dual 0.2", "full tree", "dual 2"]),
        ("bias2_plus_noise", ["dual 0.2", "dual 0.5", "dual 2"]),
        ("variance", ["dual 2", "dual 0.5", "dual 0.2", "full tree"]),
    ],
)
def test_learners_come_in_the_lectures_order(friedman, term, order):
    assert ascending(friedman, term, order) == order


@pytest.mark.parametrize(
    ("free", "restrained"),
    [("full tree", "pruned tree"), ("large network", "stopped network"), ("network", "decayed network")],
)
def test_pruning_early_stopping_and_weight_decay_trade_variance_for_bias(friedman, free, restrained):
    assert friedman[restrained]["variance"] < friedman[free]["variance"]
    assert friedman[restrained]["bias2"] > friedman[free]["bias2"]
    assert friedman[restrained]["error"] < friedman[free]["error"]


@pytest.mark.parametrize("size", ["small", "full"])
def test_bagging_lowers_the_variance_with_little_change_in_bias(friedman, size):
    single, bagged = friedman[f"{size} tree"], friedman[f"bagged {size} trees"]
    assert bagged["variance"] < single["variance"] / 3
    assert bagged["bias2_plus_noise"] == approx(single["bias2_plus_noise"], rel=0.15)


@pytest.fixture(scope="module")
def bishop():
    return {row["sweep_value"]: values(row) for row in bvdesk.run("tradeoff").to_dict()["rows"]}


def test_bishops_trade_off_is_least_near_the_published_penalty(bishop):
    sums = {ln_lambda: terms["bias2"] + terms["variance"] for ln_lambda, terms in bishop.items()}
    assert min(sums, key=sums.get) == approx(-0.31, abs=0.3)
    assert sums[-0.31] == approx(min(sums.values()), rel=0.01)
    assert sums[-0.31] == approx(0.044, rel=0.1)


# The book only plots these; the figures come from a separate computation with bases of width 0.05.
@pytest.mark.parametrize(
    ("ln_lambda", "bias2", "variance"), [(2.6, 0.208, 0.012), (-0.31, 0.009, 0.036), (-2.4, 0.001, 0.068)]
)
def test_bishops_three_penalties_give_their_terms(bishop, ln_lambda, bias2, variance):
    assert bishop[ln_lambda]["bias2"] == approx(bias2, rel=0.1, abs=0.002)
    assert bishop[ln_lambda]["variance"] == approx(variance, rel=0.1)


def pruned_and_smoothed_errors(problem, pruning_rows, noise, sets):
    """Geurts (2001): a tree grows on 3000 rows and is pruned on the rest."""
    size = 3000 + pruning_rows
    tree = TREE | {"pruning": "holdout", "holdout": pruning_rows / size}
    learners = {"pruned": tree, "smoothed": {"kind": "dual_pc", "noise": noise, "base": tree}}
    found = run(learners, problem=problem, learning_size=size, learning_sets=sets)
    return found["pruned"]["error"], found["smoothed"]["error"]


def test_dual_perturb_and_combine_gives_the_published_errors_on_waveform():
    errors = pruned_and_smoothed_errors({"kind": "waveform"}, 1000, 0.76, sets=20)
    assert errors == approx((0.246, 0.175), abs=0.03)


def test_dual_perturb_and_combine_gives_the_published_errors_on_satellite(public_table):
    # Two disjoint sets of this size do not fit in the table. Overlap does not bias the error.
    problem = {"kind": "table", "path": str(public_table("tables/satellite.csv")), "protocol": "subsample"}
    pruned, smoothed = pruned_and_smoothed_errors(problem, 1435, 0.17, sets=10)
    assert (pruned, smoothed) == approx((0.156, 0.141), abs=0.03)
    assert smoothed < pruned


def test_random_trees_are_no_worse_than_bagging_on_waveform():
    learners = {
        "random": {"kind": "random_trees", "size": 25},
        "bagged": {"kind": "bagging", "size": 25, "base": TREE},
    }
    found = run(learners, problem={"kind": "waveform"}, learning_size=1000, learning_sets=20)
    assert found["random"]["error"] <= found["bagged"]["error"]
