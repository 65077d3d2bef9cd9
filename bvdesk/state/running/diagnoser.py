"""Runs the diagnosis in the background, and hands its progress to the runner."""

from collections.abc import Callable, Generator
from concurrent.futures import Executor

from bvdesk.engine.diagnosed import Diagnosis, diagnosis_key
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.state.running.runner import Runner
from bvdesk.state.scheduling import Notifier, Scheduler


def _diagnoses(estimate: Estimate, executor: Callable[[int], Executor]) -> Generator[Diagnosis]:
    """All that the state knows of how a diagnosis is made."""
    from bvdesk.diagnosis.diagnosing import diagnoses
    from bvdesk.diagnosis.subject import Subject

    yield from diagnoses(Subject.of(estimate), usable_cores(), executor(usable_cores()))


class Diagnoser:
    """At most one diagnosis runs. It stops when the settings that it is for are left."""

    def __init__(self, runner: Runner, scheduler: Scheduler) -> None:
        self.changed = Notifier()
        self.failed = Notifier()
        self.error: InputError | None = None
        self._runner, self._executor = runner, scheduler.executor
        self._key, self._is_waiting = "", False
        self._job = scheduler.job(runner.add_diagnosis, lambda _: self.changed.notify(), self._on_refusal)
        runner.changed.connect(self._follow_run)
        runner.failed.connect(self.stop)

    @property
    def is_running(self) -> bool:
        return self._is_waiting or self._job.busy

    def start(self) -> None:
        """With a sweep it waits for the run, which finds each learner's best value."""
        self._is_waiting, self.error = True, None
        self._follow_run()
        self.changed.notify()

    def stop(self) -> None:
        self._is_waiting = False
        self._job.cancel()
        self.changed.notify()

    def _follow_run(self) -> None:
        if (estimate := self._runner.current_estimate) is None:
            return
        if self._job.busy and diagnosis_key(estimate.plan) != self._key:
            self._job.cancel()
            self.changed.notify()
        if self._is_waiting and not (estimate.sweep and self._runner.is_running):
            self._is_waiting, self._key = False, diagnosis_key(estimate.plan)
            if not self._job.busy and (estimate.diagnosis is None or estimate.diagnosis.share_done < 1):
                self._job.start(_diagnoses(estimate, self._executor))
            self.changed.notify()

    def _on_refusal(self, error: InputError) -> None:
        self.error = error
        self.failed.notify()
        self.changed.notify()
