"""How often the intervals at the full size hold the truth: python -m tests.benchmarks.full_size

The truth comes from fitting each learner to all the rows of each table, and testing it on new rows.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from bvdesk.api.arguments.design import DesignArguments
from bvdesk.api.arguments.frame_table import frame_table
from bvdesk.api.arguments.inputs import Examples
from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.learning_set import LearningSet
from bvdesk.studies.ranking import ceiling_of, ranking_of
from bvdesk.studies.standard import usual_sets
from tests.benchmarks.hard_tables import CELLS

LEARNERS = [
    {"kind": "linear", "ln_lambda": -3},
    {"kind": "knn"},
    {"kind": "tree"},
    {"kind": "random_forest", "size": 10},
]
NEW_ROWS = 20_000
LARGE = 10_000  # a cell of more rows gets a fifth of the tables


def plan_of(x, y, design, learners, seed=0):
    loss = "zero_one" if y.dtype.kind == "i" else "squared"
    arguments = DesignArguments(None, design.get("groups"), design.get("time"), None, None)
    problem, tables = frame_table(Examples.checked(x, y), arguments, loss)
    settings = {"problem": problem, "learners": learners, "learning_sets": usual_sets(len(y)), "seed": seed}
    return make_plan(Experiment.parse(settings), tables)


def on_new_rows(learner, x, y, new_x, seed):
    mean, deviation, classes = x.mean(axis=0), x.std(axis=0), 2 * (y.dtype.kind == "i")
    values = learner.fit(LearningSet((x - mean) / deviation, y, classes), seed).predict(
        (new_x - mean) / deviation
    )[0]
    return values.argmax(axis=1) if classes else values[:, 0]


def new_rows(cell):
    """Many tables' worth, so that groups are many. A heavy tail takes many targets for its mean."""
    x, y, _ = cell.draw(np.random.default_rng(10**6), 20 * NEW_ROWS)
    kept = np.random.default_rng(0).permutation(len(y))[:NEW_ROWS]
    return x[kept], y[kept]


def measured(at, new_x, seed):
    cell = CELLS[at]
    x, y, design = cell.draw(np.random.default_rng([at, seed]), cell.rows)
    plan = plan_of(x, y, design, LEARNERS, seed)
    rows = finish(Run(plan), 1).rows
    ranking = ranking_of(rows)
    answers = np.array(
        [on_new_rows(learner, x, y, new_x, seed) for learner in plan.experiment.learners], np.float32
    )
    terms = [[list(vars(row.terms[term]).values()) for term in ("error", "variance")] for row in rows]
    chosen = rows.index(ranking.winner), *vars(ranking.chosen).values(), ceiling_of(rows, ranking.winner).high
    return terms, answers, chosen


def holds(ends, truth):
    """An open end, which is NaN, holds whatever lies above."""
    return (ends[..., 1] <= truth) & ~(ends[..., 2] < truth)


def report(at, tables, pool):
    cell, (new_x, new_y) = CELLS[at], new_rows(CELLS[at])
    tables //= 5 if cell.rows > LARGE else 1
    terms, answers, chosen = map(
        np.array, zip(*pool.map(partial(measured, at, new_x), range(tables)), strict=True)
    )
    # For two classes these are the error rate and Kohavi and Wolpert's variance.
    error, variance = ((answers - new_y) ** 2).mean(axis=(0, 2)), answers.var(axis=0, ddof=1).mean(axis=1)
    errors, variances = terms[:, :, 0], terms[:, :, 1]
    with np.errstate(all="ignore"):
        figures = [
            f"{holds(errors, error).mean():.0%}",
            f"{np.isnan(errors[..., 2]).mean():.0%}",
            f"{np.nanmedian(errors[..., 2] / errors[..., 1]):.2f}",
            f"{holds(variances, variance).mean():.0%}",
            f"{np.median(variances[..., 0] / variance):.2f}",
            f"{np.nanmedian(variances[..., 2] / variances[..., 1]):.1f}",
            f"{holds(chosen[:, 1:4], error[chosen[:, 0].astype(int)]).mean():.0%}",
            f"{np.mean(~(chosen[:, 4] < cell.noise)):.0%}",
        ]
    print(f"| {cell.name} | {cell.rows:,} | {tables} | {' | '.join(figures)} |", flush=True)
    return (
        holds(errors, error).mean(axis=0),
        holds(variances, variance).mean(axis=0),
        np.median(variances[..., 0] / variance, axis=0),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--cells", type=int, nargs="*", default=range(len(CELLS)), help="their positions")
    parser.add_argument("--by-learner", action="store_true", help="also print each learner's figures")
    options = parser.parse_args()
    print(
        "| table | rows | tables | error held | open | high / low | variance held | over truth | high / low "
        "| "
        "headline held | ceiling held |\n|---" + "|--:" * 10 + "|"
    )
    with ProcessPoolExecutor(2) as pool:
        for at in options.cells:
            by_learner = report(at, options.tables, pool)
            if options.by_learner:
                print(*np.round(by_learner, 2))


if __name__ == "__main__":
    main()
