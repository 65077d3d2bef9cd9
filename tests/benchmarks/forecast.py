"""How far off the forecast of the error of training on all of a table's rows is.

python -m tests.benchmarks.forecast [--tables 30]
"""

import argparse
from functools import partial
from time import process_time

import numpy as np

from bvdesk.diagnosis.advice import forecast_error
from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.problems.table_store import TableStore
from tests.benchmarks.coverage import LEARNERS, ROWS, Drawn


def estimate_of(problem, **settings):
    experiment = Experiment.parse({"problem": problem, "learners": LEARNERS} | settings)
    return finish(Run(make_plan(experiment, TableStore())), workers=1)


def true_errors(problem):
    """From 400 learning sets of the table's size and 100,000 test cases."""
    settings = {"learning_size": ROWS, "learning_sets": 20, "test_size": 5000}
    runs = [estimate_of(problem, seed=10**6 + seed, **settings) for seed in range(20)]
    return np.mean([[row.terms["error"].value for row in run.rows] for run in runs], axis=0)


def forecasts(problem, seed):
    estimate = estimate_of(Drawn.parse({"population": problem}), seed=seed, learning_sets=2)
    planned = estimate.experiment.changed(learning_sets=50)
    plan = make_plan(planned, estimate.plan.tables)
    return [forecast_error(plan, row, partial(finish, workers=1)) for row in estimate.rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=30)
    seeds = range(parser.parse_args().tables)
    print("| problem | learner | true error | mean deviation | typical miss | worst miss | covered |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for kind in ("friedman1", "sine", "gaussians"):
        problem = {"kind": kind}
        by_learner = zip(*(forecasts(problem, seed) for seed in seeds), strict=True)
        for learner, truth, found in zip(LEARNERS, true_errors(problem), by_learner, strict=True):
            misses = np.array([one.value / truth - 1 for one in found])
            covered = np.mean([one.low <= truth <= one.high for one in found])
            sizes = f"{misses.mean():+.1%} | {np.median(np.abs(misses)):.1%} | {np.abs(misses).max():.0%}"
            print(f"| {kind} | {learner['name']} | {truth:.3g} | {sizes} | {covered:.0%} |", flush=True)
    print(f"\n{process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
