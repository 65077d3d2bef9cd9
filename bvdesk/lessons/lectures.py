"""The two lectures, as the built-in lessons that give them, in order."""

LECTURES = {
    "Bias and variance (Geurts)": (
        "dartboard height pointwise classification instability-helps complexity-mlp complexity-tree "
        "complexity-knn bayes-complexity noise size-linear size-tree learners pruning early-stopping "
        "weight-decay bagging perturb-and-combine dual-perturb-combine other-approaches tree-induction "
        "tree-variance threshold-stability random-trees fuzzy-tree tree-synthesis"
    ),
    "Curve fitting and model selection (Bishop, Alpaydın)": (
        "curve-fitting outlier more-data regularization variance-estimators tradeoff polynomial-order "
        "model-selection"
    ),
}
