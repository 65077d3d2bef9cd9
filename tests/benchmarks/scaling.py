"""A second worker, and ten times the sets, rows, test cases and sweep values."""

import json
import subprocess
import sys
from functools import partial

import bvdesk
from tests.benchmarks.timing import FRIEDMAN, heading, medians, row, shown

# In a process of its own, so that its peak memory is its own.
MEASURED = """
import json, sys, time, bvdesk
experiment = json.loads(sys.argv[1])
bvdesk.run(experiment | {"learning_sets": 2, "learning_size": 50, "test_size": 50})
start = time.perf_counter()
bvdesk.run(experiment)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(time.perf_counter() - start, int(peak) / 1000)
"""


def compare_workers():
    heading("learner", "one worker", "two workers", "ratio", "goal")
    for title, learner, sets in (
        ("one full tree", {"kind": "tree"}, 1000),
        ("25 bagged trees", {"kind": "bagging", "base": {"kind": "tree"}}, 100),
        ("network of 10", {"kind": "mlp"}, 100),
    ):
        experiment = FRIEDMAN | {"learners": [learner], "learning_sets": sets}
        bvdesk.run(experiment | {"learning_sets": 2})
        one, two = medians(*(partial(bvdesk.run, experiment, workers) for workers in (1, 2)), turns=5)
        row(f"{title}, {sets} sets", shown(one), shown(two), f"{one / two:.2f}", 1.7)
    # What the machine allows: two processes that share nothing, against the same two in turn.
    busy = [sys.executable, "-S", "-c", "sum(range(100_000_000))"]
    one, two = medians(
        lambda: [subprocess.call(busy) for _ in range(2)],
        lambda: [process.wait() for process in [subprocess.Popen(busy) for _ in range(2)]],
        turns=5,
    )
    row("two bare Python loops, in separate processes", shown(one), shown(two), f"{one / two:.2f}", "")


def grow():
    def sweep(count):
        return {"sweep": {"parameter": "max_tests", "values": list(range(1, count + 1))}}

    base = FRIEDMAN | {"learners": [{"kind": "tree"}], "learning_sets": 500} | sweep(10)
    heading("experiment", "time", "peak memory")
    for title, change in (
        ("500 sets of 500, 2,000 test cases, 10 tree sizes", {}),
        ("5,000 sets", {"learning_sets": 5000}),
        ("sets of 5,000", {"learning_size": 5000}),
        ("20,000 test cases", {"test_size": 20000}),
        ("100 tree sizes", sweep(100)),
    ):
        time, memory = map(
            float,
            subprocess.check_output([sys.executable, "-c", MEASURED, json.dumps(base | change)]).split(),
        )
        row(title, shown(time), f"{memory:.0f} MB")


def main():
    compare_workers()
    grow()
