"""Whether an answer's choice and advice are good: python -m tests.benchmarks.chosen_learner

The chosen learner is fitted to all the rows of a table and tested on new ones, as is each of a careful panel
of scikit-learn's. The panel's best is picked with hindsight, on those new rows.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn import datasets, ensemble, linear_model, neighbors, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import bvdesk
from bvdesk.learning_set import LearningSet
from bvdesk.studies.standard import standard_learners
from tests.benchmarks import hard_tables

NEW_ROWS = 5000
PROCESS_ROWS = 500  # on more, scikit-learn's Gaussian process takes minutes


def generated(draw, rows):
    return lambda rng: (*draw(rng, rows + NEW_ROWS)[:2], rows)


def steps(rng, rows):
    x = rng.random((rows, 6))
    return x, 3.0 * (x[:, 0] > 0.3) * (x[:, 1] > 0.6) + 2.0 * (x[:, 2] > 0.5) + rng.normal(size=rows)


def clusters(rng, rows):
    return datasets.make_classification(
        rows, 10, n_informative=5, flip_y=0.1, random_state=rng.integers(10**6)
    )


def public(load):
    """Half of its rows are the table, and the others are the new rows."""

    def draw(rng):
        x, y = load(return_X_y=True)
        order = rng.permutation(len(y))
        return x[order], y[order], len(y) // 2

    return draw


TABLES = {
    "Friedman 1, 100 rows": generated(hard_tables.GAUSSIAN, 100),
    "Friedman 1, 500 rows": generated(hard_tables.GAUSSIAN, 500),
    "steps, 500 rows": generated(steps, 500),
    "30 inputs, 100 rows": generated(hard_tables.wide(30), 100),
    "200 inputs, 70 rows": generated(hard_tables.wide(200), 70),
    "log-normal target, 300 rows": generated(hard_tables.skewed, 300),
    "two classes, 300 rows": generated(hard_tables.classes(0.5), 300),
    "clusters, 1,000 rows": generated(clusters, 1000),
    "diabetes, 221 rows": public(datasets.load_diabetes),
    "breast cancer, 284 rows": public(datasets.load_breast_cancer),
}


def panel(x, is_classes):
    counts = {"n_neighbors": [1, 3, 5, 10, 20]}
    machine = {"C": [0.3, 3, 30], "gamma": [0.1 / x.shape[1], 1 / x.shape[1]]}
    if is_classes:
        return [
            GridSearchCV(linear_model.LogisticRegression(max_iter=1000), {"C": np.logspace(-3, 2, 6)}),
            GridSearchCV(neighbors.KNeighborsClassifier(), counts),
            GridSearchCV(svm.SVC(), machine),
            ensemble.RandomForestClassifier(200, random_state=0),
            ensemble.ExtraTreesClassifier(200, random_state=0),
            ensemble.HistGradientBoostingClassifier(early_stopping=True, random_state=0),
        ]
    kernel = 1.0 * kernels.RBF(np.full(x.shape[1], np.sqrt(x.shape[1]))) + kernels.WhiteKernel(0.1)
    return [
        linear_model.RidgeCV(np.logspace(-3, 4, 15)),
        linear_model.LassoCV(),
        GridSearchCV(neighbors.KNeighborsRegressor(), counts),
        TransformedTargetRegressor(GridSearchCV(svm.SVR(), machine), transformer=StandardScaler()),
        ensemble.RandomForestRegressor(200, random_state=0),
        ensemble.ExtraTreesRegressor(200, random_state=0),
        ensemble.HistGradientBoostingRegressor(early_stopping=True, random_state=0),
        *[GaussianProcessRegressor(kernel, normalize_y=True)] * (len(x) <= PROCESS_ROWS),
    ]


def error(predicted, y):
    return np.mean(predicted != y) if y.dtype.kind == "i" else np.mean((predicted - y) ** 2)


def over_best(name, seed):
    x, y, rows = TABLES[name](np.random.default_rng(seed))
    x, classes = StandardScaler().fit(x[:rows]).transform(x), 2 * (y.dtype.kind == "i")
    loss = "zero_one" if classes else "squared"
    chosen = bvdesk.diagnose(x[:rows], y[:rows], loss=loss, workers=1).to_dict()["chosen"]["learner"]
    learner = next(one for one in standard_learners(*x[:rows].shape) if one.name == chosen)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # of optimisers that stop at a bound
        values = learner.fit(LearningSet(x[:rows], y[:rows], classes), seed).predict(x[rows:])[0]
        theirs = [one.fit(x[:rows], y[:rows]).predict(x[rows:]) for one in panel(x[:rows], classes)]
    ours = values.argmax(axis=1) if classes else values[:, 0]
    return error(ours, y[rows:]) / min(error(one, y[rows:]) for one in theirs)


def advises_more_data(seed):
    """On a table whose labels are shuffled: of numbers and of classes in turn."""
    rng = np.random.default_rng(seed)
    x, y, _ = (hard_tables.GAUSSIAN, hard_tables.classes(0.5))[seed % 2](rng, (60, 150, 400)[seed % 3])
    advice = bvdesk.diagnose(x, rng.permutation(y), workers=1).to_dict()["advice"]
    return any("the data" in sentence for sentence in advice)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=5)
    parser.add_argument("--shuffled", type=int, default=40)
    options = parser.parse_args()
    print("| table | mean | worst |\n|---|--:|--:|")
    with ProcessPoolExecutor(2) as pool:
        started = {
            name: [pool.submit(over_best, name, seed) for seed in range(options.tables)] for name in TABLES
        }
        for name, futures in started.items():
            ratios = [one.result() for one in futures]
            print(f"| {name} | {np.mean(ratios):.2f} | {max(ratios):.2f} |", flush=True)
        ratios = [one.result() for futures in started.values() for one in futures]
        print(f"| all | {np.mean(ratios):.2f} | {max(ratios):.2f} |")
        advised = sum(pool.map(advises_more_data, range(options.shuffled)))
    print(f"More data advised on shuffled labels: {advised} of {options.shuffled}")


if __name__ == "__main__":
    main()
