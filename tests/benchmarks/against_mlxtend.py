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
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.storage.opening import find, open_file
from tests.benchmarks.timing import FRIEDMAN, heading, medians, row, shown
from tests.engine.running import plan_of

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
    return partial(_mlxtend, estimators, (x[:500], y[:500], x[500:], y[500:]), 50)


def mlxtend_on_the_opening_example(ln_lambdas):
    """The bases are computed once, outside the timing, which favours mlxtend."""
    rng = np.random.default_rng(0)
    x = rng.random((1025, 1))
    y = np.sin(2 * np.pi * x[:, 0]) + 0.3 * rng.standard_normal(len(x))
    bases = np.hstack([np.ones_like(x), np.exp(-((x - np.linspace(0, 1, 24)) ** 2) / (2 * 0.05**2))])
    ridges = [Ridge(alpha=np.exp(value), fit_intercept=False) for value in ln_lambdas]
    return partial(_mlxtend, ridges, (bases[:25], y[:25], bases[25:], y[25:]), 100)


def _mlxtend(estimators, data, rounds):
    for estimator in estimators:
        bias_variance_decomp(estimator, *data, loss="mse", num_rounds=rounds, random_seed=0)


def cases():
    """Each: title, goal, our experiment, and mlxtend's run."""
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
    yield "50 values of λ", 100, opening, mlxtend_on_the_opening_example(opening["sweep"]["values"])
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


def bare_fits(experiment):
    """Fitting and predicting on one thread, with no drawing of sets, scoring or intervals."""
    plan = plan_of(experiment)
    part = plan.learners[0].groups[0]
    draws = [part.source.round(index).draws[0] for index in range(plan.experiment.learning_sets)]

    def fit_all():
        with single_threaded_blas():
            for seed, draw in enumerate(draws):
                part.variants[0].fit_path(part.variants, draw.data, seed).predict(draw.test_x)

    return fit_all


def compare_speed():
    heading("work", "mlxtend", "bvdesk", "ratio", "goal", "our fits alone, on one core")
    for title, goal, experiment, theirs in cases():
        bvdesk.run(experiment | {"learning_sets": 4})  # loads kernels and starts processes; nothing is cached
        turns = 3 if title.startswith("k =") else 5  # mlxtend's neighbours take a minute a turn
        times = medians(theirs, partial(bvdesk.run, experiment), bare_fits(experiment), turns=turns)
        row(title, *map(shown, times[:2]), f"{times[0] / times[1]:.3g}", goal, shown(times[2]))


def compare_errors():
    heading("learner", "our error", "scikit-learn's minus ours, paired")
    pairs = {
        "10-NN": ({"kind": "knn", "k": 10}, scikit("neighbors.KNeighborsRegressor", n_neighbors=10)),
        "full tree": ({"kind": "tree"}, scikit("tree.DecisionTreeRegressor")),
        "25 bagged trees": (
            {"kind": "bagging", "base": {"kind": "tree"}},
            scikit("ensemble.BaggingRegressor", n_estimators=25),
        ),
        "boosting": ({"kind": "boosting"}, scikit("ensemble.GradientBoostingRegressor")),
        "network of 10": (
            {"kind": "mlp", "neurons": 10, "iterations": 500},
            scikit("neural_network.MLPRegressor", **NETWORK),
        ),
    }
    for title, learners in pairs.items():
        result = bvdesk.run(FRIEDMAN | {"learners": learners}).to_dict()
        gap = result["differences"][0]["terms"]["error"]
        error = result["rows"][0]["terms"]["error"]["value"]
        row(title, f"{error:.2f}", f"{gap['value']:+.3f} ± {gap['high'] - gap['value']:.3f}")


def main():
    warnings.simplefilter("ignore")  # scikit-learn's network reports every run that uses all its iterations
    compare_speed()
    compare_errors()
