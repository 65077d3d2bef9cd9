"""That speed costs no accuracy: our learners' errors beside scikit-learn's, on the same learning sets."""

import bvdesk
from tests.benchmarks.against_mlxtend import NETWORK, scikit
from tests.benchmarks.timing import FRIEDMAN, heading, row


def main():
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
