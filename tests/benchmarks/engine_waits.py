"""The engine's share of two waits in the window, with no drawing: a slider's move, and the slowest lesson."""

from contextlib import closing
from functools import partial
from itertools import count

import bvdesk
from bvdesk.engine.driver import estimates
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.problems.table_store import TableStore
from tests.benchmarks.timing import heading, medians, row, shown
from tests.lessons.runs import LESSONS


def first_estimate(experiment, moves):
    moved = experiment.changed_at(("problem", "noise"), 0.3 + next(moves) / 10_000)
    with closing(estimates(Run(make_plan(moved, TableStore())), usable_cores())) as stream:
        return next(stream).rows[0].terms


def main():
    heading("the engine alone", "time", "goal, with the window")
    (time,) = medians(partial(first_estimate, LESSONS["tradeoff"].steps[0].experiment, count()), turns=1)
    row("opening example, from an edit to the first estimate's intervals", shown(time), "33 ms")
    for number, step in enumerate(LESSONS["model-selection"].steps, 1):
        (time,) = medians(partial(bvdesk.run, step.experiment.to_data()), turns=1)
        row(f"model-selection {number}, to the end", shown(time), "3 s")
