"""Runs the window's diagnosis in the background, and hands its progress to the runner."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

from PySide6.QtCore import QObject, Signal

from bvdesk.engine.diagnosed import Diagnosis, diagnosis_key
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.gui.common.background import LatestJob, PoolExecutor
from bvdesk.gui.runner import Runner


def _diagnose(estimate: Estimate, report: Callable[[object], None]) -> None:
    from bvdesk.diagnosis.diagnosing import diagnoses
    from bvdesk.diagnosis.subject import Subject

    with closing(diagnoses(Subject.of(estimate), usable_cores(), PoolExecutor(usable_cores()))) as stream:
        for diagnosis in stream:
            report(diagnosis)


class Diagnoser(QObject):
    """At most one diagnosis runs. It stops when the settings that it is for are left."""

    state_changed = Signal()
    refused = Signal(object)  # an InputError

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._runner, self._key, self._is_wanted = runner, "", False
        self._job = LatestJob(self)
        self._job.reported.connect(self._on_report)
        self._job.finished.connect(self.state_changed)
        self._job.refused.connect(self.refused)
        self._job.refused.connect(self.state_changed)
        runner.state_changed.connect(self._follow)
        runner.refused.connect(self.stop)

    @property
    def is_running(self) -> bool:
        return self._is_wanted or self._job.busy

    def start(self) -> None:
        """With a sweep it waits for the run, which finds each learner's best value."""
        self._is_wanted = True
        self._follow()
        self.state_changed.emit()

    def stop(self) -> None:
        self._is_wanted = False
        self._job.cancel()
        self.state_changed.emit()

    def _follow(self) -> None:
        runner = self._runner
        estimate = runner.estimate if runner.is_current else None
        if estimate is None:
            return
        if self._job.busy and diagnosis_key(estimate.plan) != self._key:
            self._job.cancel()
            self.state_changed.emit()
        if self._is_wanted and not (estimate.sweep and runner.is_running):
            self._is_wanted, self._key = False, diagnosis_key(estimate.plan)
            if not self._job.busy and (estimate.diagnosis is None or estimate.diagnosis.share_done < 1):
                self._job.submit_reporting(partial(_diagnose, estimate))
            self.state_changed.emit()

    def _on_report(self, diagnosis: Diagnosis) -> None:
        self._runner.add_diagnosis(diagnosis)
