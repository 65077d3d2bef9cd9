"""How long a table's answer takes: python -m tests.benchmarks.answer_time [ROWS ...]

The yardstick is five-fold cross-validation of scikit-learn's histogram boosting, on the same table.
"""

import resource
import sys
from time import perf_counter

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_score

from bvdesk.api.arguments.design import DesignArguments
from bvdesk.api.arguments.frame_table import frame_table
from bvdesk.api.arguments.inputs import Examples
from bvdesk.engine.driver import estimates
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.storage.opening import first_look
from bvdesk.studies.study import Study
from tests.benchmarks.hard_tables import GAUSSIAN


def answered(x, y):
    """The seconds from the table being read to the first answer and to the last, and that last one."""
    problem, tables = frame_table(Examples.checked(x, y), DesignArguments(None, None, None, None, None), None)
    start, first = perf_counter(), None
    study = Study(
        Run(make_plan(first_look(problem, tables.table(problem.path, problem)), tables)), diagnoses=True
    )
    for estimate in estimates(study, usable_cores()):
        if first is None and any(one.error for one in estimate.diagnosis.learners):
            first = perf_counter() - start
    return first, perf_counter() - start, estimate.diagnosis


def yardstick(x, y):
    start = perf_counter()
    scores = cross_val_score(HistGradientBoostingRegressor(), x, y, scoring="neg_mean_squared_error")
    return perf_counter() - start, -scores.mean()


def main():
    x, y, _ = GAUSSIAN(np.random.default_rng(0), 100)
    answered(x, y), yardstick(x, y)  # loads the code
    print(
        "| rows | first answer | all | times the yardstick | error | its error | chosen | peak |\n|--:"
        + "|--:" * 7
        + "|"
    )
    for rows in map(int, sys.argv[1:] or (1000, 10_000, 100_000, 1_000_000)):
        x, y, _ = GAUSSIAN(np.random.default_rng(0), rows)
        first, seconds, diagnosis = answered(x, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        theirs, error = yardstick(x, y)
        print(
            f"| {rows:,} | {first:.1f} s | {seconds:.1f} s | {seconds / theirs:.1f} | "
            f"{diagnosis.chosen.error.value:.2f} | {error:.2f} | {diagnosis.chosen.learner} | {peak:.1f} GB "
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
