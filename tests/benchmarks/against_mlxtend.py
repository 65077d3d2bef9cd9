"""bvdesk beside mlxtend's bias_variance_decomp, which is called once for each sweep value, at equal sizes."""

import warnings
from functools import partial

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from sklearn.datasets import make_friedman1
from sklearn.ensemble import BaggingRegressor, GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

import bvdesk
from bvdesk.storage.opening import find, open_file
from tests.benchmarks.timing import FRIEDMAN, heading, medians, row, shown

# mlxtend's rounds are all alike and run in turn, so of a slow run a tenth is timed, and counted ten times.
SHORTENING = 10
TREE_SIZES = [
    *range(1, 7),
    8,
    10,
    12,
    15,
    20,
    25,
    *range(30, 70, 10),
    80,
    100,
    120,
    *range(150, 350, 50),
    400,
    499,
]
NETWORK = {"hidden_layer_sizes": [10], "activation": "tanh", "solver": "lbfgs", "max_iter": 500}


def friedman(learner, **sweep):
    return FRIEDMAN | {"learners": [learner]} | ({"sweep": sweep} if sweep else {})


def scikit(path, **params):
    return {"kind": "sklearn", "estimator": f"sklearn.{path}", "params": params}


def mlxtend_on_friedman(estimators):
    x, y = make_friedman1(2500, noise=1, random_state=0)
    return partial(_mlxtend, estimators, (x[:500], y[:500], x[500:], y[500:]), 50 // SHORTENING), SHORTENING


def mlxtend_on_the_opening_example(ln_lambdas):
    """The bases are computed once, outside the timing, which favours mlxtend."""
    rng = np.random.default_rng(0)
    x = rng.random((1025, 1))
    y = np.sin(2 * np.pi * x[:, 0]) + 0.3 * rng.standard_normal(len(x))
    bases = np.hstack([np.ones_like(x), np.exp(-((x - np.linspace(0, 1, 24)) ** 2) / (2 * 0.05**2))])
    ridges = [Ridge(alpha=np.exp(value), fit_intercept=False) for value in ln_lambdas]
    return partial(_mlxtend, ridges, (bases[:25], y[:25], bases[25:], y[25:]), 100), 1


def _mlxtend(estimators, data, rounds):
    for estimator in estimators:
        bias_variance_decomp(estimator, *data, loss="mse", num_rounds=rounds, random_seed=0)


def cases():
    """Each: title, goal, our experiment, and mlxtend's run with how many times it counts."""
    opening = open_file(find("tradeoff")).work.experiment.to_data()
    ks = list(range(1, 51))
    yield (
        "k = 1..50",
        100,
        friedman({"kind": "knn"}, parameter="k", values=ks),
        mlxtend_on_friedman([KNeighborsRegressor(k) for k in ks]),
    )
    trees = [DecisionTreeRegressor(max_leaf_nodes=tests + 1) for tests in TREE_SIZES]
    yield (
        "25 tree sizes",
        100,
        friedman({"kind": "tree"}, parameter="max_tests", values=TREE_SIZES),
        mlxtend_on_friedman(trees),
    )
    yield "50 values of λ", 120, opening, mlxtend_on_the_opening_example(opening["sweep"]["values"])
    bagging = {"kind": "bagging", "size": 25, "base": {"kind": "tree"}}
    yield "25 bagged trees", 20, friedman(bagging), mlxtend_on_friedman([BaggingRegressor(n_estimators=25)])
    yield "one full tree", 8, friedman({"kind": "tree"}), mlxtend_on_friedman([DecisionTreeRegressor()])
    network = {"kind": "mlp", "neurons": 10, "iterations": 500}
    yield (
        "network of 10, 500 iterations",
        6,
        friedman(network),
        mlxtend_on_friedman([MLPRegressor(**NETWORK)]),
    )
    yield "boosting", 15, friedman({"kind": "boosting"}), mlxtend_on_friedman([GradientBoostingRegressor()])
    boosting = friedman(scikit("ensemble.GradientBoostingRegressor"))
    yield (
        "scikit-learn's gradient boosting",
        1.6,
        boosting,
        mlxtend_on_friedman([GradientBoostingRegressor()]),
    )


def main():
    warnings.simplefilter("ignore")  # scikit-learn's network reports every run that uses all its iterations
    heading("work", "mlxtend", "bvdesk", "ratio", "goal")
    for title, goal, experiment, (theirs, repeats) in cases():
        bvdesk.run(experiment | {"learning_sets": 4})  # loads kernels and starts processes; nothing is cached
        share, ours = medians(theirs, partial(bvdesk.run, experiment), least_seconds=0.5)
        whole = share * repeats
        row(title, shown(whole), shown(ours), f"{whole / ours:.3g}", goal)
