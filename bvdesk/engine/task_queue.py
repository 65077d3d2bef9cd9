"""Keeps an executor fed with a run's tasks, and folds their results."""

from collections import deque
from concurrent.futures import Executor, Future
from threading import Event, Lock
from typing import Any

from bvdesk.cancellation import cancelled_by, checkpoint
from bvdesk.engine.run import Run, Ticket
from bvdesk.engine.workers import processes
from bvdesk.engine.workers.remote import submit_remotely

TASKS_PER_WORKER = 1.5  # in flight: spare ones keep the workers busy, but too many unbalance a run's end


class TaskQueue:
    """The tasks in flight. Only the thread that has the turn touches the run.

    The driver has it, except while it waits. A worker that finds the turn free folds its own result. That is
    still in its cache, and a driver that did the folding would be one busy thread more than there are cores.
    """

    def __init__(self, run: Run, workers: int, executor: Executor, remote: bool) -> None:
        self._run, self._workers, self._executor, self._remote = run, workers, executor, remote
        self._in_flight: dict[Future[Any], Ticket] = {}
        self._done: deque[Future[Any]] = deque()
        self._light: Ticket | None = None  # for the driver to perform
        self._error: BaseException | None = None  # that a worker met in its turn
        self._stop, self._news = Event(), Event()
        self._turn = Lock()
        self._turn.acquire()

    def step(self, timeout: float) -> None:
        """Performs a light task, or else waits for a result. The run is at rest between steps."""
        self._refill()
        if self._light:
            ticket, self._light = self._light, None
            self._run.fold(ticket, ticket.task())
        else:
            self._wait(timeout)
        self._catch_up()

    def close(self) -> None:
        """Abandons the tasks in flight. The driver keeps the turn, so the run changes no more."""
        self._stop.set()
        for future in list(self._in_flight):
            future.cancel()
        # Futures refer to the queue, so keeping them would keep the run's memory too.
        self._in_flight.clear()
        self._done.clear()

    def _wait(self, timeout: float) -> None:
        self._turn.release()
        try:
            self._news.wait(timeout)
        finally:
            self._turn.acquire()
        self._news.clear()
        if self._error:
            raise self._error

    def _on_done(self, future: Future[Any]) -> None:
        if self._stop.is_set():
            return
        self._done.append(future)
        # Someone else's executor may call this on a thread that it needs for its own affairs.
        if not self._remote and self._turn.acquire(blocking=False):
            try:
                if self._error is None:
                    self._catch_up()
            except BaseException as error:
                self._error = error
            finally:
                self._turn.release()
        self._news.set()

    def _catch_up(self) -> None:
        """Folds only the results that are here already, so that a turn always ends."""
        for _ in range(len(self._done)):
            future = self._done.popleft()
            self._run.fold(self._in_flight.pop(future), future.result())
        self._refill()

    @property
    def _most_tasks(self) -> float:
        busy = TASKS_PER_WORKER * self._workers
        return busy if self._remote else min(busy, self._run.plan.most_tasks)

    def _refill(self) -> None:
        while self._light is None and len(self._in_flight) < self._most_tasks:
            ticket = self._run.next_ticket(self._workers)
            if ticket is None:
                return
            if ticket.schedule.is_light and not self._remote:
                self._light = ticket
            else:
                self._submit(ticket)

    def _submit(self, ticket: Ticket) -> None:
        if self._remote:
            future = submit_remotely(self._executor, ticket.task)
        else:
            future = self._executor.submit(_perform, ticket, self._stop)
        self._in_flight[future] = ticket
        future.add_done_callback(self._on_done)


def _perform(ticket: Ticket, stop: Event) -> Any:
    with cancelled_by(stop):
        checkpoint()
        if not ticket.is_isolated:
            return ticket.task()
        try:
            return processes.call(ticket.task)
        except processes.Crashed as crash:
            if len(ticket.task.rounds) == 1:
                return ticket.task.crashed(str(crash))
        # Which rounds count as failed must not depend on how they were batched.
        singles = (Ticket(task, True, ticket.schedule) for task in ticket.task.one_by_one())
        return [round for single in singles for round in _perform(single, stop)]
