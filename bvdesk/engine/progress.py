"""Drives a run for someone who waits at a prompt: it shows progress, and an interrupt keeps what is done."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager

from bvdesk.engine.driver import drive
from bvdesk.engine.run import Job, Run
from bvdesk.engine.totals import LearnerTotals
from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding

LONG_SECONDS = 2.0  # shorter work gets no bar unless one is asked for


def check_progress(progress: object) -> None:
    if progress is not None and not isinstance(progress, bool):
        raise InputError(f"must be True, False or None, not {quoted(progress)}.", ("progress",))


def attend(job: Job, workers: int, executor: Executor | None, progress: bool | None) -> None:
    """Drives it to its end, or to an interrupt.

    An interrupt that comes before any learner has two learning sets is raised, as there is nothing to keep.
    """
    try:
        with (
            _interrupts_deferred() as interrupted,
            progress_bar(job, progress) as show,
            closing(drive(job, workers, executor, remote=executor is not None)) as steps,
        ):
            for _ in steps:
                show()
                if interrupted.is_set():
                    break
    except KeyboardInterrupt:  # from a fit, or past a handler that is not ours
        if not _has_results(job):
            raise
    if not _has_results(job):
        raise KeyboardInterrupt


def totals_after(run: Run) -> list[LearnerTotals]:
    """Of a run that was attended. If it was interrupted, they carry a warning that says so."""
    totals = run.totals_so_far()
    if not run.is_finished:
        for own in totals:  # on each, since a learner with no set yet is not carried into the window
            own.groups[0].findings += (Finding("interrupted", interruption(run)),)
    return totals


def interruption(job: Job) -> str:
    """The warning about a run that did not finish."""
    return f"The run was interrupted after {job.progress()}. These results are partial."


def _has_results(job: Job) -> bool:
    return any(totals.sets >= 2 for totals in job.totals)


@contextmanager
def _interrupts_deferred() -> Iterator[threading.Event]:
    """Ctrl+C only sets the event, so that no sum is left half added. The driver looks every 20 ms."""
    interrupted = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return
    signal.signal(signal.SIGINT, lambda _number, _frame: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def progress_bar(job: Job, progress: bool | None) -> Iterator[Callable[[], object]]:
    """Gives the function that updates it. By default there is none in a log, which nobody watches."""
    is_watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    if sys.stderr is None or not (is_watched if progress is None else progress):
        yield lambda: None
        return
    from tqdm import tqdm  # as text, since its widget needs a notebook extension

    layout = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}]"
    delay = 0 if progress else LONG_SECONDS
    with tqdm(
        total=1.0, initial=job.share_done, desc=job.progress(), bar_format=layout, delay=delay, miniters=0
    ) as bar:

        def show() -> None:
            bar.set_description_str(job.progress(), refresh=False)
            bar.n = job.share_done
            bar.update(0)

        yield show
        show()
