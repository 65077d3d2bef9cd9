"""`run`, `diagnose` and `predict`: each needs no display, saves as it goes, and writes its outputs."""

import argparse
import json
import signal
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from time import monotonic

from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.cli.cluster import executor_for
from bvdesk.cli.delivering import Outputs, kept_on_failure, saved_with_advice
from bvdesk.cli.terminal import as_printed, tell
from bvdesk.engine.diagnosed import check_fitted
from bvdesk.engine.driver import drive, worker_count
from bvdesk.engine.progress import progress_bar
from bvdesk.errors import InputError, suggestion
from bvdesk.export.diagnosis_files import write_diagnosis
from bvdesk.export.diagnosis_text import as_flags, as_text, record
from bvdesk.export.json_result import json_pieces
from bvdesk.export.outputs import ALL_ENDINGS, STILL_ENDINGS, check_output, ending_of, write_output
from bvdesk.export.sheets import results_sheet
from bvdesk.export.table_formats import as_plain_text
from bvdesk.export.worksheet_report import worksheet_page
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.files import write_bytes
from bvdesk.storage.checkpoints import Checkpoints
from bvdesk.storage.opening import prepared_study
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import Work, whole_worksheet

_STOPPING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
REPEAT_SECONDS = 0.1


def run(options: argparse.Namespace, table_changes: Mapping[str, object]) -> int:
    diagnoses = options.command != "run"
    # Before the run, so that a slip of the keyboard does not cost it.
    if options.view not in (None, *VIEWS):
        raise InputError(f'unknown view "{options.view}". {suggestion(options.view, VIEWS)}', ("--view",))
    outputs = Outputs(options.out, STILL_ENDINGS if diagnoses else ALL_ENDINGS)
    worker_count(options.workers)
    started, opened = prepared_study(
        options.file,
        options.learning_sets,
        options.allow_import,
        options.reread_table,
        table_changes,
        diagnoses,
        options.loss,
    )
    problem = started.plan.experiment.problem
    if change := problem.files and started.plan.tables.change_of(*problem.files.values()):
        tell(
            f"{change.describe(problem.describe_files())} The saved copy is used; --reread-table takes the "
            "new one."
        )
    for path in options.out:
        check_output(path, started.plan.experiment)

    if options.command == "predict":
        from bvdesk.cli.predicting import check_before_fitting  # loads pandas, which a plain run spares

        check_before_fitting(started.plan, options)
    checkpoints = Checkpoints(started, opened, outputs.saved_work, options.out)
    if earlier := checkpoints.resume():
        tell(f"Going on from {checkpoints.study.progress()}, which are in {earlier}.")

    def keep() -> str:
        is_worth_keeping = outputs.saved_work or checkpoints.has_taken_long or checkpoints.study.is_finished
        return saved_with_advice(checkpoints, options) if is_worth_keeping else ""

    with _stopped_by_signals() as stop:
        try:
            with executor_for(options.scheduler) as executor, cancelled_by(stop):
                _drive(checkpoints, worker_count(options.workers, executor), executor)
        except Cancelled:
            advice, work = keep(), checkpoints.work()
            if options.command == "diagnose" and work.diagnosis:  # what is done is worth reading
                _deliver(work, outputs, options)
            return _stopped(checkpoints, advice)
        except InputError as error:
            raise InputError(f"{error} {keep()}".rstrip()) from None
        with kept_on_failure(keep):
            try:
                with cancelled_by(stop):
                    _deliver(checkpoints.work(), outputs, options)
            except Cancelled:
                return _stopped(checkpoints, keep())
    source = Path(options.file)
    is_users_work = source.suffix.lower() == ENDING and not checkpoints.is_spare(source)
    if is_users_work and checkpoints.has_gone_further and not outputs.saved_work:
        command = "run bvdesk diagnose on it" if options.command == "predict" else "run this again"
        tell(
            f"{options.file} is unchanged. To keep the further sets in it, {command} with --out "
            f"{options.file}."
        )
        with suppress(InputError):  # then they are fitted again
            checkpoints.save()
    else:
        checkpoints.discard(source)
    return 0


def _stopped(checkpoints: Checkpoints, advice: str) -> int:
    tell(f"Stopped at {checkpoints.study.progress()}. {advice}".rstrip())
    return 1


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
    has_warned = False
    with (
        progress_bar(checkpoints.study, None) as show,
        closing(drive(checkpoints.study, workers, executor, remote=executor is not None)) as steps,
    ):
        for _ in steps:
            show()
            try:
                checkpoints.save_if_due()
            except InputError as error:
                if not has_warned:
                    tell(f"The run goes on, but is not being saved. {error}")
                has_warned = True


def _deliver(work: Work, outputs: Outputs, options: argparse.Namespace) -> None:
    if options.command == "predict":
        from bvdesk.cli.predicting import predict

        predict(work, options)
        return
    if options.command == "diagnose" and (diagnosis := work.diagnosis):
        check_fitted(diagnosis)
        text = (
            json.dumps(record(diagnosis), indent=1)
            if options.json
            else as_text(diagnosis, as_printed, as_flags)
        )
        outputs.deliver(work, partial(write_diagnosis, work=work), [text])
        return
    scene, sheet = Scene(work.estimate()), whole_worksheet(work)

    def write(path: Path) -> None:
        if sheet and sheet.lesson.is_worksheet and ending_of(path) == ".html":
            write_bytes(path, worksheet_page(sheet).encode())
        else:
            write_output(path, work, scene, options.view, options.pointwise)

    def printed() -> Iterator[str]:
        if options.json:
            yield from json_pieces(scene.estimate, options.pointwise)
        else:
            yield as_plain_text(results_sheet(scene.estimate), as_printed).rstrip()

    outputs.deliver(work, write, printed())
