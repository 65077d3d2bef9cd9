"""Ten times the sets, rows, test cases and sweep values."""

import json
import subprocess
import sys

from tests.benchmarks.timing import FRIEDMAN, heading, row, shown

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


def main():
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
