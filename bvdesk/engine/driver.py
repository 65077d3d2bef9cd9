"""Drives a run to its end, with estimates on the way. The window, command line and Python all use it."""

from collections.abc import Generator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from time import perf_counter

from bvdesk.cancellation import checkpoint
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.run import FIRST_BATCH, Job
from bvdesk.engine.task_queue import TaskQueue
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.engine.workers.silence import SilenceWatch
from bvdesk.errors import InputError, quoted

MAX_WORKERS = 1024
REMOTE_WORKERS = 32  # assumed of an executor whose size is not given
POLL_SECONDS = 0.02
PATIENCE_SECONDS = 0.15  # how long the first estimate waits for every learner to have one
ESTIMATING_SHARE = 0.06  # of the time, at most, goes into partial estimates


def worker_count(workers: int | None, executor: Executor | None = None) -> int:
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise InputError(f"must be a concurrent.futures.Executor, not {quoted(executor)}.", ("executor",))
    if workers is None:
        return REMOTE_WORKERS if executor else usable_cores()
    if isinstance(workers, bool) or not hasattr(workers, "__index__") or not 1 <= workers <= MAX_WORKERS:
        raise InputError(
            f"must be a whole number from 1 to {MAX_WORKERS}, not {quoted(workers)}.", ("workers",)
        )
    return int(workers)


def drive(job: Job, workers: int, executor: Executor | None = None, remote: bool = False) -> Generator[None]:
    """Yields after each result, and at least every 20 ms. Closing it abandons the tasks in flight.

    A `remote` executor gets the bare tasks; local threads can be cancelled, and isolate risky learners.
    """
    with ExitStack() as stack:
        stack.enter_context(single_threaded_blas())
        if executor is None:
            threads = executor = ThreadPoolExecutor(workers, thread_name_prefix="bvdesk")
            stack.callback(lambda: threads.shutdown(wait=False, cancel_futures=True))
        silence = SilenceWatch()
        for run in job.stages():
            run.begin()
            with closing(TaskQueue(run, workers, executor, remote)) as queue:
                while not run.is_finished:
                    checkpoint()
                    queue.step(POLL_SECONDS)
                    if remote:
                        silence.note(job.share_done)
                    if not run.is_finished:
                        yield


def estimates(
    job: Job,
    workers: int,
    executor: Executor | None = None,
    remote: bool = False,
    first_after: float = 0.0,
    waited: float = 0.0,
) -> Generator[Estimate]:
    """Partial estimates, and then the final one. They slow from ten a second to two, as they change less.

    The first waits `first_after` seconds, unless every learner has enough sets for smooth curves by then.
    The seconds that the user has already `waited`, as for a table to be read, shorten its patience.
    """
    start = perf_counter()
    due, shown = start + first_after, 0.0
    steps = drive(job, workers, executor, remote)
    try:
        for _ in steps:
            now = perf_counter()
            sets = [totals.sets for totals in job.totals]
            has_enough = min(sets) >= 2 or (max(sets) >= 2 and now > start + PATIENCE_SECONDS - waited)
            is_due = now >= due or (not shown and min(sets) >= FIRST_BATCH)
            if is_due and has_enough and job.share_done > shown:
                estimate = job.estimate(workers)
                interval = min(max(0.1, (now - start) / 2), 0.5)
                due, shown = now + max(interval, (perf_counter() - now) / ESTIMATING_SHARE), job.share_done
                yield estimate
    finally:
        steps.close()
    yield job.estimate(workers)


def finish(job: Job, workers: int, executor: Executor | None = None, remote: bool = False) -> Estimate:
    for _ in drive(job, workers, executor, remote):
        pass
    return job.estimate(workers)
