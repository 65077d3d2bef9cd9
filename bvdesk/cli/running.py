"""`bvdesk run`: runs with no display, saves as it goes, and writes the outputs."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import monotonic

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.cli.cluster import executor_for
from bvdesk.cli.terminal import as_printed, tell
from bvdesk.engine.driver import drive, worker_count
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.given import GivenWork
from bvdesk.errors import InputError, suggestion
from bvdesk.export.json_result import json_pieces
from bvdesk.export.outputs import check_output, ending_of, write_output
from bvdesk.export.sheets import results_sheet
from bvdesk.export.table_formats import as_plain_text
from bvdesk.export.worksheet_report import worksheet_page
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.files import check_writable, write_bytes
from bvdesk.storage.checkpoints import Checkpoints
from bvdesk.storage.opening import prepared_run
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import AnyWork, whole_worksheet

_STOPPING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
REPEAT_SECONDS = 0.1


def run(options: argparse.Namespace, table_changes: Mapping[str, object]) -> int:
    # Before the run, so that a slip of the keyboard does not cost it.
    if options.view not in (None, *VIEWS):
        raise InputError(f'unknown view "{options.view}". {suggestion(options.view, VIEWS)}', ("--view",))
    for path in options.out:
        ending_of(path)
        check_writable(path)
    worker_count(options.workers)
    prepared = prepared_run(
        options.file, options.learning_sets, options.allow_import, options.reread_table, table_changes
    )
    if isinstance(prepared, GivenWork):
        _deliver(prepared, options, threading.Event())
        return 0
    started, opened = prepared
    problem = started.plan.experiment.problem
    if problem.files and started.plan.tables.change_of(*problem.files.values()):
        tell(
            f"{problem.describe_files()} has changed. The saved copy is used; --reread-table takes the new "
            "one."
        )
    for path in options.out:
        check_output(path, started.plan.experiment)

    saved_work = [path for path in options.out if ending_of(path) == ENDING]
    checkpoints = Checkpoints(started, opened, next(iter(saved_work), None))
    if earlier := checkpoints.resume():
        tell(f"Going on from {checkpoints.run.progress()}, which are in {earlier}.")
    with _stopped_by_signals() as stop:
        try:
            with executor_for(options.scheduler) as executor, cancelled_by(stop):
                _drive(checkpoints, worker_count(options.workers, executor), executor)
            _deliver(checkpoints.work(), options, stop)
        except Cancelled:
            advice = _keep(checkpoints, options, bool(saved_work))
            tell(f"Stopped at {checkpoints.run.progress()}.{advice}")
            return 1
        except InputError as error:
            raise InputError(f"{error}{_keep(checkpoints, options, False)}") from None
    source = Path(options.file)
    is_users_work = source.suffix.lower() == ENDING and not checkpoints.is_spare(source)
    if is_users_work and checkpoints.has_gone_further and not saved_work:
        tell(
            f"{options.file} is unchanged. To keep the further sets in it, run this again with --out "
            f"{options.file}."
        )
        with suppress(InputError):  # then they are fitted again
            checkpoints.save()
    else:
        checkpoints.discard()
    return 0


@contextmanager
def _stopped_by_signals() -> Iterator[threading.Event]:
    """The first signal sets the event, so that no sum is left half added. A second Ctrl+C ends at once."""
    stop, times = threading.Event(), list[float]()

    def on_signal(number: int, _frame: object) -> None:
        times.append(monotonic())
        # Some senders, such as timeout, signal both the process and its group.
        if number == signal.SIGINT and times[-1] > times[0] + REPEAT_SECONDS:
            raise KeyboardInterrupt
        stop.set()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in _STOPPING_SIGNALS if is_main and hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    before = {number: signal.signal(number, on_signal) for number in heeded}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _drive(checkpoints: Checkpoints, workers: int, executor: Executor | None) -> None:
    shows_progress = sys.stderr is not None and sys.stderr.isatty()
    shown, has_warned = "", False
    try:
        with closing(drive(checkpoints.run, workers, executor, remote=executor is not None)) as steps:
            for _ in steps:
                done = checkpoints.run.share_done
                if shows_progress and shown != (shown := f"\r[{'#' * round(30 * done):30}] {done:4.0%}"):
                    print(shown, end="", file=sys.stderr, flush=True)
                try:
                    checkpoints.save_if_due()
                except InputError as error:
                    if not has_warned:
                        tell(f"The run goes on, but is not being saved. {error}")
                    has_warned = True
    finally:
        if shown:
            with suppress(OSError):  # the terminal may be gone, and the run must still be saved
                print(f"\r{'':40}\r", end="", file=sys.stderr, flush=True)


def _deliver(work: AnyWork, options: argparse.Namespace, stop: threading.Event) -> None:
    """Saved work comes first and cannot be stopped. One output that fails does not cost the others."""
    estimate, faults = work.estimate(), []
    for path in sorted(options.out, key=lambda path: ending_of(path) != ENDING):
        try:
            with cancelled_by(threading.Event() if ending_of(path) == ENDING else stop):
                remark = _write(path, work, Scene(estimate), options)
        except InputError as error:
            faults.append(error)
        else:
            if remark:
                tell(remark)
    with cancelled_by(stop):
        _print(estimate, options)
    if faults:
        raise InputError(" ".join(dict.fromkeys(map(str, faults))))


def _write(path: Path, work: AnyWork, scene: Scene, options: argparse.Namespace) -> str | None:
    sheet = whole_worksheet(work)
    if sheet and sheet.lesson.is_worksheet and ending_of(path) == ".html":
        write_bytes(path, worksheet_page(sheet).encode())
        return None
    return write_output(path, work, scene, options.view, options.pointwise)


def _print(estimate: Estimate, options: argparse.Namespace) -> None:
    if not options.json:
        print(as_plain_text(results_sheet(estimate), as_printed).rstrip())
    elif sys.stdout is not None:
        sys.stdout.writelines(json_pieces(estimate, options.pointwise))
        print()


def _keep(checkpoints: Checkpoints, options: argparse.Namespace, is_wanted: bool) -> str:
    """Saves what is done, and says how to go on."""
    try:
        path = checkpoints.save() if is_wanted or checkpoints.has_taken_long else None
    except InputError as error:
        return f" What is done could not be saved. {error}"
    if path is None:
        return ""
    words = ["bvdesk", "run", str(path), *(word for out in options.out for word in ("--out", str(out)))]
    words += ["--view", options.view] * bool(options.view)
    words += ["--scheduler", options.scheduler] * bool(options.scheduler)
    words += [
        f"--{name.replace('_', '-')}" for name in ("json", "pointwise", "allow_import") if vars(options)[name]
    ]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return f" What is done is saved. To go on, run:\n  {command}"
