"""How often the 95% intervals hold the population's value, and how wide they are.

python -m tests.benchmarks.coverage [--seeds 200]
"""

import argparse
from time import process_time

import numpy as np

from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.problems.base import Problem
from bvdesk.problems.catalogue import AnyProblem
from bvdesk.problems.sampling import Stream
from bvdesk.problems.table_source import TableSource
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import dataset_of_arrays

ROWS, SIZE, SETS = 500, 200, 50
FIRST_SEED = 2000  # the intervals were designed on lower ones
LEARNERS = [
    {"kind": "linear", "name": "linear"},
    {"kind": "knn", "k": 1, "name": "1-NN"},
    {"kind": "knn", "k": 10, "name": "10-NN"},
    {"kind": "tree", "name": "full tree"},
]
TERMS = ("error", "bias2_plus_noise", "variance")


class Drawn(Problem):
    """A table drawn from a generated problem, anew for each seed."""

    title = "Drawn"
    kind: str = "drawn"
    population: AnyProblem
    protocol: str = "disjoint"
    rows: int = ROWS

    def open(self, sizes, tables):
        x, y = self.population.draw(sizes.seed, (0, Stream.TABLE), self.rows)
        classes = list(range(self.population.class_count)) or None
        dataset = dataset_of_arrays(x, y, range(x.shape[1]), "y", classes)
        return TableSource(self, dataset, self.protocol, sizes)


def intervals(problem, **settings):
    """By learner and term; the paired difference is each learner's error minus the first one's."""
    common = {"problem": problem, "learners": LEARNERS, "learning_size": SIZE, "learning_sets": SETS}
    experiment = Experiment.parse(common | {"decomposition": "kohavi_wolpert"} | settings)
    estimate = finish(Run(make_plan(experiment, TableStore())), workers=1)
    found = {(row.learner, term): row.terms[term] for row in estimate.rows for term in TERMS}
    pairs = estimate.differences()
    return found | {(row.learner, "difference"): row.minus(base, "error") for row, base in pairs}


def population_values(problem):
    """From 1,000 learning sets and 100,000 test cases, on seeds that the trials do not use."""
    runs = [intervals(problem, seed=10**6 + seed, test_size=5000) for seed in range(20)]
    return {key: np.mean([run[key].value for run in runs]) for key in runs[0]}


def mean_over_tables(problem, tables=3000):
    """The honest estimates are unbiased, so their mean over many other tables is the truth."""
    runs = [
        intervals(problem, seed=10**6 + seed, learning_sets=4, learning_size=None) for seed in range(tables)
    ]
    return {key: np.mean([run[key].value for run in runs]) for key in runs[0]}


def print_table(title, trials, truth):
    print(f"\n{title}\n\n| learner | term | truth | covered | half-width | needed | mean deviation |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for key, value in sorted(truth.items()):
        found = [trial[key] for trial in trials]
        covered = np.mean([one.low <= value <= one.high for one in found])
        misses = np.array([one.value - value for one in found])
        width, needed = np.mean([one.half_width for one in found]), np.quantile(np.abs(misses), 0.95)
        deviation = misses.mean() / abs(value)
        cells = f"{value:.3g} | {covered:.0%} | {width:.2g} | {needed:.2g} | {deviation:+.1%}"
        print(f"| {key[0]} | {key[1]} | {cells} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    for kind in ("friedman1", "gaussians"):
        problem = {"kind": kind}
        truth = population_values(problem)
        table = Drawn.parse({"population": problem})
        print_table(f"{kind}, tables of {ROWS} rows", [intervals(table, seed=seed) for seed in seeds], truth)
        trials = [intervals(problem, seed=seed, test_size=500) for seed in seeds]
        print_table(f"{kind}, generated", trials, truth)
    for kind in ("subjects_table", "drifting_table"):
        trials = [intervals({"kind": kind}, seed=seed, learning_size=None) for seed in seeds]
        print_table(kind, trials, mean_over_tables({"kind": kind}))
    print(f"\n{process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
