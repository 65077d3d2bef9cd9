"""Who may touch a run, and when. The executor finishes each task on a thread, at a moment the test picks."""

import gc
import threading
import weakref
from concurrent.futures import Executor, Future
from functools import partial

import pytest

from bvdesk.engine.run import Run
from bvdesk.engine.task_queue import TaskQueue
from tests.engine.running import experiment, plan_of


class Workers(Executor):
    def __init__(self):
        self.queue = []

    def submit(self, function, *arguments):
        self.queue.append((Future(), partial(function, *arguments)))
        return self.queue[-1][0]

    def start_next(self):
        """Returns what delivers the task's result."""
        future, work = self.queue.pop(0)
        future.set_running_or_notify_cancel()
        thread = threading.Thread(target=future.set_result, args=(work(),), name="worker")
        return lambda: (thread.start(), thread.join())


class WatchedRun(Run):
    def __init__(self):
        super().__init__(plan_of(experiment("friedman1", "tree", learning_size=20, learning_sets=40)))
        self.folders = []

    def fold(self, ticket, results):
        self.folders.append(threading.current_thread().name)
        super().fold(ticket, results)


def started(remote=False):
    run, workers = WatchedRun(), Workers()
    queue = TaskQueue(run, 2, workers, remote)
    queue.step(0)
    return run, workers, queue


def step_while(queue, deliver):
    queue._news.wait = lambda timeout: deliver()
    queue.step(0)


def test_a_worker_folds_its_result_while_the_driver_waits():
    run, workers, queue = started()
    step_while(queue, workers.start_next())
    assert (run.folders, run.totals[0].rounds) == (["worker"], 1)


def test_another_executors_threads_fold_nothing():
    run, workers, queue = started(remote=True)
    step_while(queue, workers.start_next())
    assert run.folders == [threading.current_thread().name]


def test_the_run_is_at_rest_between_steps():
    run, workers, queue = started()
    workers.start_next()()
    assert run.totals[0].rounds == 0
    queue.step(0)
    assert run.totals[0].rounds == 1


def test_an_error_in_a_workers_turn_reaches_the_driver():
    run, workers, queue = started()

    def fail(ticket, results):
        raise MemoryError

    run.fold = fail
    with pytest.raises(MemoryError):
        step_while(queue, workers.start_next())


def test_closing_cancels_waiting_tasks_ignores_late_results_and_frees_the_run():
    run, workers, queue = started()
    deliver = workers.start_next()
    queue.close()
    deliver()
    assert run.folders == []
    assert workers.queue.pop()[0].cancelled()
    alive = weakref.ref(run)
    gc.disable()
    try:
        del run, workers, queue, deliver
        assert alive() is None
    finally:
        gc.enable()
