"""Feeds a run's tasks to an executor. The window, the command line and Python all go through here."""

from collections.abc import Generator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from queue import Empty, SimpleQueue
from threading import Event
from time import perf_counter
from typing import Any

import numpy as np
import psutil

from bvdesk.cancellation import cancelled_by, checkpoint
from bvdesk.engine import sandbox
from bvdesk.engine.blas import single_threaded_blas
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.run import Run, Ticket

POLL_SECONDS = 0.02
PATIENCE_SECONDS = 0.25  # how long the first estimate waits for every learner to have one
ESTIMATING_SHARE = 0.06  # of the time, at most, goes into partial estimates
REUSED_BYTES = 30_000_000  # glibc ignores blocks above 32 MiB


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1


@cache
def _keep_freed_memory() -> None:
    """glibc keeps up to twice the largest block that it has seen freed, which spares a run page faults."""
    np.empty(REUSED_BYTES, np.uint8)


def drive(run: Run, workers: int, executor: Executor | None = None, remote: bool = False) -> Generator[None]:
    """Yields after each result, and at least every 20 ms. Closing it abandons the tasks in flight.

    A `remote` executor gets the bare tasks; local threads can be cancelled, and isolate risky learners.
    """
    _keep_freed_memory()
    stop = Event()
    done: SimpleQueue[Future[Any]] = SimpleQueue()
    in_flight: dict[Future[Any], Ticket] = {}
    with ExitStack() as stack:
        stack.enter_context(single_threaded_blas())
        if executor is None:
            threads = executor = ThreadPoolExecutor(workers, thread_name_prefix="bvdesk")
            stack.callback(lambda: threads.shutdown(wait=False, cancel_futures=True))
        stack.callback(lambda: [future.cancel() for future in in_flight])
        stack.callback(stop.set)

        def refill() -> Ticket | None:
            """Returns a light ticket, if it meets one, for this thread to perform."""
            while len(in_flight) < 2 * workers and (ticket := run.next_ticket(workers)):
                if ticket.track.is_light and not remote:
                    return ticket
                future = executor.submit(ticket.task) if remote else executor.submit(_perform, ticket, stop)
                in_flight[future] = ticket
                future.add_done_callback(done.put)
            return None

        light = refill()
        while not run.is_finished:
            checkpoint()
            if light:
                run.fold(light, light.task())
            try:
                future = done.get(block=light is None, timeout=POLL_SECONDS)
            except Empty:
                pass
            else:
                run.fold(in_flight.pop(future), future.result())
            light = refill()
            yield


def estimates(
    run: Run, workers: int, executor: Executor | None = None, remote: bool = False, first_after: float = 0.0
) -> Generator[Estimate]:
    """Partial estimates, and then the final one. They slow from ten a second to two, as they change less."""
    start = perf_counter()
    due, shown = start + first_after, 0
    steps = drive(run, workers, executor, remote)
    try:
        for _ in steps:
            now = perf_counter()
            sets = [lane.rounds * lane.course.sets_per_round for lane in run.lanes]
            has_enough = min(sets) >= 2 or (max(sets) >= 2 and now > start + PATIENCE_SECONDS)
            if now >= due and has_enough and sum(sets) > shown and not run.is_finished:
                estimate = run.estimate(workers)
                interval = min(max(0.1, (now - start) / 2), 0.5)
                due, shown = now + max(interval, (perf_counter() - now) / ESTIMATING_SHARE), sum(sets)
                yield estimate
    finally:
        steps.close()
    yield run.estimate(workers)


def finish(run: Run, workers: int, executor: Executor | None = None, remote: bool = False) -> Estimate:
    for _ in drive(run, workers, executor, remote):
        pass
    return run.estimate(workers)


def _perform(ticket: Ticket, stop: Event) -> Any:
    with cancelled_by(stop):
        checkpoint()
        if not ticket.is_isolated:
            return ticket.task()
        try:
            return sandbox.call(ticket.task)
        except sandbox.Crashed as crash:
            if len(ticket.task.rounds) == 1:
                return ticket.task.crashed(str(crash))
        # Which rounds count as failed must not depend on how they were batched.
        singles = (Ticket(task, True, ticket.track) for task in ticket.task.one_by_one())
        return [outcomes for single in singles for outcomes in _perform(single, stop)]
