"""How tasks are handed out, folded and remembered."""

import gc
import random
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import bvdesk
from bvdesk.engine.driver import finish
from bvdesk.engine.fit import learner_seed
from bvdesk.engine.refits import CandidateErrors, ModelOf, refit
from bvdesk.engine.run import Run
from bvdesk.engine.task import Task
from bvdesk.engine.totals import ResultCache
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.errors import InputError
from bvdesk.learners.trees.tree import Tree
from tests.engine.running import digits, estimate_of, experiment, plan_of, sweep, values

BAGGED = {"kind": "bagging", "size": 3, "base": {"kind": "knn"}}
SMALL = {"learning_sets": 26, "learning_size": 40}
EXPERIMENTS = [
    experiment("friedman1", "linear", BAGGED, sweep=sweep("k", 1, 5), **SMALL),
    experiment({"kind": "sample", "name": "wine"}, "tree", "extra_trees", **SMALL),
    experiment("friedman1_table", "knn", sweep=sweep("problem.protocol", "truth", "disjoint"), **SMALL),
]


def finished(data, cache=None, sets=None):
    run = Run(plan_of(data), cache, sets)
    finish(run, 1)
    return run


def tickets_of(run, workers=1):
    return list(iter(lambda: run.next_ticket(workers), None))


@pytest.mark.parametrize("data", EXPERIMENTS)
def test_the_digits_depend_neither_on_the_workers_nor_on_the_order_of_results(data):
    expected = digits(bvdesk.run(data, workers=1))
    assert digits(bvdesk.run(data, workers=5)) == expected
    run = Run(plan_of(data))
    while tickets := tickets_of(run, workers=3):
        for ticket in random.Random(0).sample(tickets, len(tickets)):
            run.fold(ticket, ticket.task())
    assert digits(run.estimate()) == expected


def test_a_fit_that_fails_costs_the_other_sets_of_its_task_nothing(monkeypatch):
    planned = plan_of(experiment("friedman1", "tree", learning_size=20)).learners[0]
    task = Task(planned.groups, planned.seed, range(4), 1)
    expected = [outcomes[0][0].scores[0].loss[0] for outcomes in task()]
    expected[2], fit_each = np.nan, Tree.fit_each

    def fail_on_the_third(variants, sets, seeds):
        if learner_seed(planned.seed, 2) in seeds:
            raise InputError("unlucky")
        return fit_each(variants, sets, seeds)

    monkeypatch.setattr(Tree, "fit_each", staticmethod(fail_on_the_third))
    scored = [outcomes[0][0].scores[0] for outcomes in task()]
    np.testing.assert_array_equal([one.loss[0] for one in scored], expected)
    assert [one.failures for one in scored] == [{}, {}, {0: "unlucky"}, {}]


@pytest.mark.slow
def test_dask_gives_the_same_digits():
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        for data in (EXPERIMENTS[0], EXPERIMENTS[2]):
            remote = bvdesk.run(data, workers=2, executor=client.get_executor())
            assert digits(remote) == digits(bvdesk.run(data))


@pytest.mark.parametrize("data", EXPERIMENTS)
def test_a_continued_run_gives_the_digits_of_an_unbroken_one_and_leaves_its_start_alone(data):
    cache, start = ResultCache(), finished(data, sets=5)
    before = digits(start.estimate())
    cache.keep(start.totals)
    continued = Run(start.plan, cache)
    assert [totals.rounds for totals in continued.totals] == [totals.rounds for totals in start.totals]
    assert digits(finish(continued, 2)) == digits(finished(data).estimate())
    assert digits(Run(start.plan, cache, sets=5).estimate()) == before


def test_only_an_added_learner_is_computed():
    cache, first = ResultCache(), finished(experiment("sine", "extra_trees"))
    cache.keep(first.totals)
    more = experiment("sine", "knn", {"kind": "extra_trees", "name": "renamed"})
    computed = {ticket.task.groups[0].variants[0].kind for ticket in tickets_of(Run(plan_of(more), cache))}
    assert computed == {"knn"}
    for estimate in (finished(more, cache).estimate(), finished(more).estimate()):
        assert digits(estimate)[1] == digits(first.estimate())[0] | {"learner": "renamed"}


def test_another_decomposition_needs_no_refit():
    cache = ResultCache()
    cache.keep(finished(experiment("gaussians", "knn")).totals)
    james = experiment("gaussians", "knn", decomposition="james")
    run = Run(plan_of(james), cache)
    assert run.is_finished
    assert digits(run.estimate()) == digits(finished(james).estimate())


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"test_size": 51},
        {"learning_size": 30},
        {"loss": "brier"},
        {"variance_sources": True},
        {"problem": {"kind": "gaussians", "spread": 1}},
        {"learners": [{"kind": "knn", "k": 2}]},
        {"learning_sets": 4},
    ],
)
def test_the_cache_never_serves_other_settings(change):
    cache, data = ResultCache(), experiment("gaussians", "knn")
    cache.keep(finished(data).totals)
    assert Run(plan_of(data | change), cache).totals[0].rounds == 0


def test_the_cache_forgets_the_oldest_results_to_stay_within_its_bound():
    runs = [finished(experiment("sine", "mean", seed=seed)) for seed in range(6)]
    cache = ResultCache(limit=3.5 * runs[0].totals[0].bytes())
    for run in runs:
        cache.keep(run.totals)
    assert cache.bytes() <= cache.limit
    assert [Run(run.plan, cache).is_finished for run in runs] == [False] * 3 + [True] * 3


@pytest.mark.parametrize(
    ("problem", "sets"),
    [("sine", 5), ("sine", 600), ("waveform", 5), ({"kind": "sample", "name": "wine"}, 6)],
)
@pytest.mark.slow
def test_a_learner_holds_about_what_the_cache_counts_however_many_sets_it_has(problem, sets):
    data = experiment(problem, "knn", sweep=sweep("k", *range(1, 21)), test_size=500, learning_size=30)
    run = Run(plan_of(data), sets=2)
    finish(run, 1)
    tracemalloc.start()
    run = Run(run.plan, sets=sets)
    finish(run, 1)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.6 < held / run.totals[0].bytes() < 1.15


def test_blas_has_one_thread_in_every_worker_and_gets_its_own_number_back():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["filepath"] in held}

    def in_a_run():
        with single_threaded_blas():
            return blas_threads()

    held = {pool["filepath"] for pool in threadpool_info() if "numpy" in pool["filepath"]}
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        assert in_a_run() == other.submit(in_a_run).result() == {1}
    assert blas_threads() == before


@pytest.mark.slow
def test_learners_whose_libraries_load_at_the_same_moment_all_run():
    learners = "mlp", "tree", "knn", "svm", {"kind": "boosting", "size": 2}
    data = experiment("friedman1", *learners, learning_sets=2, learning_size=20)
    script = f"import bvdesk; print(bvdesk.run({data!r}, workers=5).to_frame().failed.sum())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"


def test_each_learner_stops_at_the_first_check_that_finds_it_precise():
    def is_precise(learner, sets):
        error = estimate_of("gaussian", learner, learning_sets=sets).rows[0].terms["error"]
        return error.half_width <= 0.03 * error.value

    learners = "mean", {"kind": "shrunk_mean", "strength": 50}
    rows = estimate_of("gaussian", *learners, learning_sets=5000, precision=0.03, workers=4).rows
    assert rows[0].sets > rows[1].sets
    for learner, row in zip(learners, rows, strict=True):
        checks = range(20, row.sets + 1, 20)
        assert [is_precise(learner, sets) for sets in checks] == [sets == row.sets for sets in checks]


def test_the_budget_caps_a_precision_that_is_out_of_reach():
    assert estimate_of("gaussian", "mean", learning_sets=50, precision=1e-5).rows[0].sets == 50


@pytest.mark.parametrize("slow", [0, 1])
def test_a_learner_that_never_answers_leaves_a_worker_to_the_other(slow):
    run = Run(plan_of(experiment("sine", "mean", "knn", learning_sets=30)))
    queue, blocked = [], 0
    while run.totals[1 - slow].rounds < 30 and blocked < 2:
        while len(queue) + blocked < 4 and (ticket := run.next_ticket(workers=2)):
            queue.append(ticket)
        ticket = queue.pop(0)
        if ticket.schedule.totals is run.totals[slow]:
            blocked += 1
        else:
            run.fold(ticket, ticket.task())
    assert run.totals[1 - slow].rounds == 30


@pytest.mark.parametrize(
    ("parameter", "settings"),
    [
        ("k", lambda value: {"learners": [BAGGED | {"base": {"kind": "knn", "k": value}}]}),
        ("learning_size", lambda value: {"learning_size": value}),
        ("problem.frequency", lambda value: {"problem": {"kind": "sine", "frequency": value}}),
    ],
)
def test_each_row_of_a_sweep_equals_a_run_of_its_own(parameter, settings):
    for row in estimate_of("sine", BAGGED, sweep=sweep(parameter, 12, 15)).rows:
        alone = finished(experiment("sine", BAGGED) | settings(row.sweep_value)).estimate().rows[0]
        assert values(row) == pytest.approx(values(alone))


def test_a_refit_is_the_model_that_the_run_had():
    estimate = estimate_of("sine", "extra_trees", sweep=sweep("size", 1, 3))
    for row in estimate.rows:
        assert refit(estimate, row, ModelOf(4)).curve == pytest.approx(row.curves[4])


def test_a_selections_candidates_have_the_errors_of_a_sweep_over_them():
    estimate = estimate_of(
        "sine", {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": [1, 5]}
    )
    swept = estimate_of("sine", "knn", sweep=sweep("k", 1, 5))
    found = refit(estimate, estimate.rows[0], CandidateErrors(200))
    assert np.array_equal(found, [values(row)["error"] for row in swept.rows])
