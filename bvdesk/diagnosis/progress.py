"""Drives a diagnosis for someone who waits at a prompt: it shows progress, and an interrupt keeps it."""

from concurrent.futures import Executor
from contextlib import closing

from bvdesk.diagnosis.diagnosing import diagnoses
from bvdesk.diagnosis.subject import Subject
from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.progress import progress_bar
from bvdesk.errors import InputError


def attended_diagnosis(
    estimate: Estimate, workers: int, executor: Executor | None, progress: bool | None
) -> Diagnosis:
    """The estimate's own, if that is whole. After an interrupt, the last partial one."""
    if estimate.diagnosis and estimate.diagnosis.share_done == 1:
        return estimate.diagnosis
    subject, latest = Subject.of(estimate), None
    is_live = not subject.plan.origin.can_continue
    if is_live and not (executor or subject.plan.learners[0].is_isolated):
        workers = 1  # threads would share the global random generators, such as libsvm's
    try:
        with (
            progress_bar("Diagnosis", 100, "%", progress) as show,
            closing(diagnoses(subject, workers, executor, remote=executor is not None)) as stream,
        ):
            for latest in stream:
                show(round(100 * latest.share_done))
    except KeyboardInterrupt:
        if latest is None:
            raise
    assert latest is not None
    if latest.share_done == 1 and not latest.best:
        raise InputError(" ".join(["No learner could be fitted.", *latest.warnings[-2:]]))
    return latest
