"""Two workers against one."""

import subprocess
import sys
from functools import partial

import bvdesk
from tests.benchmarks.timing import FRIEDMAN, heading, medians, row, shown


def main():
    heading("learner", "one worker", "two workers", "ratio", "goal")
    for title, learner, sets in (
        ("one full tree", {"kind": "tree"}, 1000),
        ("25 bagged trees", {"kind": "bagging", "base": {"kind": "tree"}}, 100),
        ("network of 10", {"kind": "mlp"}, 100),
    ):
        experiment = FRIEDMAN | {"learners": [learner], "learning_sets": sets}
        bvdesk.run(experiment | {"learning_sets": 2})
        one, two = medians(*(partial(bvdesk.run, experiment, workers) for workers in (1, 2)))
        row(f"{title}, {sets} sets", shown(one), shown(two), f"{one / two:.2f}", 1.7)
    # What the machine allows: two processes that share nothing, against the same two in turn.
    busy = [sys.executable, "-S", "-c", "sum(range(40_000_000))"]
    one, two = medians(
        lambda: [subprocess.call(busy) for _ in range(2)],
        lambda: [process.wait() for process in [subprocess.Popen(busy) for _ in range(2)]],
    )
    row("two bare Python loops, in separate processes", shown(one), shown(two), f"{one / two:.2f}", "")
