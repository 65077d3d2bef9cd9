"""How near a diagnosis of one table comes to the truth: python -m tests.benchmarks.diagnosis [--tables 10]"""

import argparse
import json
from collections import defaultdict
from functools import cache

import numpy as np

from bvdesk.diagnosis.diagnosing import diagnoses
from bvdesk.diagnosis.subject import Subject
from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.problems.table_store import TableStore
from tests.benchmarks.coverage import Drawn

PROBLEMS = (
    ("friedman1", 1000),
    ("friedman1", 300),
    ("sine", 300),
    ("gaussians", 500),
    ("checkerboard", 3000),
    ("twonorm", 300),
)
LEARNERS = [{"kind": "linear"}, {"kind": "knn"}, {"kind": "tree"}, {"kind": "random_forest"}]


def plan_of(problem, learners, **settings):
    return make_plan(Experiment.parse({"problem": problem, "learners": learners, **settings}), TableStore())


@cache
def truth(kind, learner, size):
    """From 24 sets of a table so large that it stands for the population, tested on 10,000 of its rows."""
    population = Drawn.parse({"population": {"kind": kind}, "rows": 150_000})
    plan = plan_of(
        population, [json.loads(learner)], learning_size=size, learning_sets=24, test_size=10_000, seed=10**6
    )
    terms = finish(Run(plan), 1).rows[0].terms
    return terms["error"].value, terms["variance"].value


def noise_of(kind):
    """For classes, that of the Brier score."""
    source = plan_of({"kind": kind}, LEARNERS, test_size=200_000).sources[0]
    return 1 - (source.truth**2).sum(axis=1).mean() if source.noise is None else source.noise.mean()


def measure(kind, rows, seed, found):
    plan = plan_of(Drawn.parse({"population": {"kind": kind}, "rows": rows}), LEARNERS, seed=seed)
    *_, diagnosis = diagnoses(Subject.of(Run(plan).estimate()), 1)
    settings = dict(zip((one.learner for one in diagnosis.learners), map(json.dumps, LEARNERS), strict=True))
    for one in diagnosis.learners:
        (error, variance), doubled = (
            truth(kind, settings[one.learner], rows),
            truth(kind, settings[one.learner], 2 * rows)[0],
        )
        found["error"].append(abs(one.error.value / error - 1))
        found["variance"].append(abs(one.variance.value / variance - 1))
        found["held"].append(one.error.low <= error <= one.error.high)
        found["forecasts"].append(one.more_data[2] is not None)
        found["twice"] += [abs(one.more_data[2].value / doubled - 1)] if one.more_data[2] else []
    found["above"].append(diagnosis.noise_at_most.high >= noise_of(kind))
    found["ceiling"].append(diagnosis.noise_at_most.value / noise_of(kind))
    first, best = diagnosis.advice[0], settings[diagnosis.best[0]]
    if first.gain:
        followed = (
            truth(kind, best, 2 * rows) if first.times else truth(kind, json.dumps(first.learner), rows)
        )
        found["helped"].append(followed[0] < truth(kind, best, rows)[0])


def print_row(title, found):
    misses = " | ".join(f"{np.median(found[name]):.0%}" for name in ("error", "variance", "twice"))
    counts = " | ".join(
        f"{sum(found[name])} of {len(found[name])}" for name in ("held", "forecasts", "above", "helped")
    )
    print(f"| {title} | {misses} | {np.median(found['ceiling']):.2f} | {counts} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=10)
    tables, everything = parser.parse_args().tables, defaultdict(list)
    print(
        "| table | error | variance | at twice | ceiling / noise | error held | forecasts | ceiling held | "
        "advice helped |"
    )
    print("|---" + "|--:" * 8 + "|")
    for kind, rows in PROBLEMS:
        found = defaultdict(list)
        for seed in range(tables):
            measure(kind, rows, seed, found)
        print_row(f"{kind}, {rows:,} rows", found)
        for name, values in found.items():
            everything[name] += values
    print_row("all", everything)


if __name__ == "__main__":
    main()
