"""Drives a diagnosis: the learners, then the probes for the ceiling, then changes to the best learner."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from threading import Event
from time import monotonic

import numpy as np

from bvdesk.cancellation import cancelled_by, checkpoint
from bvdesk.diagnosis.conclusions import Conclusions
from bvdesk.diagnosis.folds import Drawer, Fold
from bvdesk.diagnosis.measuring import HALF, SIZES, WHOLE, FoldResult, FoldTask, Measured
from bvdesk.diagnosis.replicates import Bootstrap
from bvdesk.diagnosis.subject import Subject
from bvdesk.diagnosis.what_ifs import WhatIf, probes, what_ifs
from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.engine.fit import learner_seed, scikit_settings
from bvdesk.engine.plan import LONGEST_STEP_SECONDS, PROCESS_BYTES, check_memory, memory_limit
from bvdesk.engine.workers import processes
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.engine.workers.remote import submit_remotely
from bvdesk.engine.workers.silence import SilenceWatch
from bvdesk.learners.base import Learner, Trait
from bvdesk.learning_set import Shape

REPORT_SECONDS = 0.4
STAGE_ENDS = (0.6, 0.85, 1.0)  # roughly, of the time
MOST_PROBED_FOLDS = 10  # unless more are needed to test every case once


@dataclass(frozen=True, eq=False)
class _Trial:
    """One learner, and where its measurements go."""

    learner: Learner
    drawer: Drawer
    shape: Shape
    sizes: tuple[int, ...]
    measured: Measured


def diagnoses(
    subject: Subject, workers: int, executor: Executor | None = None, remote: bool = False
) -> Generator[Diagnosis]:
    """Partial diagnoses, and then the whole one. Closing it stops the work. The workers change no digit."""
    with ExitStack() as stack:
        stack.enter_context(single_threaded_blas())
        if executor is None:
            threads = executor = ThreadPoolExecutor(workers, thread_name_prefix="bvdesk")
            stack.callback(lambda: threads.shutdown(wait=False, cancel_futures=True))
        stop = Event()
        stack.callback(stop.set)
        yield from _Diagnosing(subject, workers, executor, remote, stop).stages()


class _Diagnosing:
    def __init__(self, subject: Subject, workers: int, executor: Executor, remote: bool, stop: Event) -> None:
        self._subject, self._workers, self._executor, self._remote, self._stop = (
            subject,
            workers,
            executor,
            remote,
            stop,
        )
        self._bootstrap = Bootstrap(subject.material)
        self._learners = {name: self._measured() for name in subject.rows}
        self._tried: list[tuple[WhatIf, Measured]] = []
        self._due = 0.0

    def _measured(self) -> Measured:
        subject = self._subject
        return Measured(subject.material, subject.loss, subject.bound_loss, subject.classes)

    def _conclusions(self) -> Conclusions:
        return Conclusions(self._subject, self._bootstrap, self._learners, self._tried)

    def _diagnosis(self, share_done: float) -> Diagnosis:
        with np.errstate(all="ignore"):  # what is not yet measured is NaN
            return self._conclusions().diagnosis(share_done)

    def stages(self) -> Iterator[Diagnosis]:
        subject, folds = self._subject, self._subject.material.folds
        own = subject.material.drawer, subject.source.shape
        trials = [
            _Trial(row.settings, *own, SIZES, self._learners[name]) for name, row in subject.rows.items()
        ]
        yield from self._stage(0, trials, folds)

        some_folds = [fold for at, fold in enumerate(folds) if at < MOST_PROBED_FOLDS or not fold.repeat]
        if probed := subject.probed:
            found = probes(probed[1], subject.material.rows, [trial.learner for trial in trials])
            yield from self._stage(
                1,
                [self._trial(one, *probed, (HALF, WHOLE)[: 1 + bool(one.description)]) for one in found],
                some_folds,
            )
        with np.errstate(all="ignore"):
            best = self._conclusions().best[:1]
        changes = [one for name in best for one in what_ifs(subject.rows[name])]
        yield from self._stage(2, [self._trial(one, *own, (WHOLE,)) for one in changes], some_folds)
        yield self._diagnosis(1.0)

    def _trial(self, what_if: WhatIf, drawer: Drawer, shape: Shape, sizes: tuple[int, ...]) -> _Trial:
        self._tried.append((what_if, measured := self._measured()))
        return _Trial(what_if.learner, drawer, shape, sizes, measured)

    def _stage(self, stage: int, trials: Sequence[_Trial], folds: Sequence[Fold]) -> Iterator[Diagnosis]:
        """Results are added in the order of their tasks, and after the first are reported between folds."""
        jobs = ((trial, number) for number in range(len(folds)) for trial in trials)
        start, end = (0.0, *STAGE_ENDS)[stage : stage + 2]
        in_flight: deque[tuple[_Trial, int, Future[FoldResult]]] = deque()
        most, silence = self._most_in_flight(trials), SilenceWatch()
        try:
            while True:
                in_flight += (
                    (*job, self._submit(*job, folds)) for job in islice(jobs, most - len(in_flight))
                )
                if not in_flight:
                    return
                trial, number, future = in_flight.popleft()
                while not wait([future], timeout=0.05).done:
                    checkpoint()
                    if self._remote:
                        silence.note(future)
                checkpoint()
                with np.errstate(all="ignore"):
                    trial.measured.add(folds[number], future.result())
                if (trial is trials[-1] or not self._due) and monotonic() >= self._due:
                    yield self._diagnosis(start + (end - start) * (number + 1) / (len(folds) + 1))
                    self._due = monotonic() + REPORT_SECONDS
        finally:
            for _, _, future in in_flight:
                future.cancel()

    def _most_in_flight(self, trials: Sequence[_Trial]) -> int:
        rows, cases = self._subject.material.rows, len(self._subject.material.y)
        needed = max(
            (one.learner.working_bytes(replace(one.shape, learning_size=rows), cases) for one in trials),
            default=0,
        )
        check_memory(needed, "the table or the size of the models")
        fitting = int(memory_limit() // (needed + PROCESS_BYTES))
        return max(1, fitting) if fitting < self._workers and not self._remote else 4 * self._workers

    def _submit(self, trial: _Trial, number: int, folds: Sequence[Fold]) -> Future[FoldResult]:
        material, learner, fold = self._subject.material, trial.learner, folds[number]
        sets, seed = (
            FoldTask.sets_of(material, fold, trial.sizes),
            learner_seed(self._subject.plan.experiment.seed, number) // 2,
        )
        settings = scikit_settings() if learner.has(Trait.USERS_CODE) else None
        task = FoldTask(
            learner, trial.drawer, trial.shape, sets, material.case_rows[fold.cases], seed, settings
        )
        if self._remote:
            return submit_remotely(self._executor, task)
        step = learner.longest_step(replace(trial.shape, learning_size=material.rows), len(fold.cases))
        # A live estimator may not travel, and its own traits say whether it does.
        is_isolated = learner.has(Trait.ISOLATED) or (
            step > LONGEST_STEP_SECONDS and not learner.has(Trait.USERS_CODE)
        )
        return self._executor.submit(_perform, task, is_isolated, self._stop)


def _perform(task: FoldTask, is_isolated: bool, stop: Event) -> FoldResult:
    with cancelled_by(stop):
        try:
            return processes.call(task) if is_isolated else task()
        except processes.Crashed as crash:
            return FoldResult({}, {}, {}, str(crash), 0.0)
