"""Delivers a command's results: writes each output that can be written, and keeps the work if one cannot."""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from bvdesk.cancellation import cancelled_by
from bvdesk.cli.terminal import tell
from bvdesk.errors import InputError
from bvdesk.export.outputs import ending_of
from bvdesk.files import check_writable
from bvdesk.storage.checkpoints import Checkpoints
from bvdesk.storage.overwrite_guard import Destination
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import Work


class Outputs:
    """The files that `--out` names, and standard output. Making it checks that each file can be written."""

    def __init__(self, paths: Sequence[Path], endings: Collection[str]) -> None:
        for path in paths:
            ending_of(path, endings)
            check_writable(path)
        self._destinations = [Destination(path) for path in dict.fromkeys(paths) if ending_of(path) == ENDING]
        self._others = [path for path in paths if ending_of(path) != ENDING]

    @property
    def saved_work(self) -> Destination | None:
        return next(iter(self._destinations), None)

    def deliver(self, work: Work, write: Callable[[Path], object], printed: Iterable[str]) -> None:
        """`write` makes a file that is not saved work. One output that fails does not cost the others."""
        faults: list[str] = []
        remarks = []
        for destination in self._destinations:
            with _noted_in(faults), cancelled_by(Event()):  # saved work cannot be stopped
                remarks.append(destination.save_keeping_more(work))
        for path in self._others:
            with _noted_in(faults):
                write(path)
        for remark in filter(None, remarks):  # only now, since standard error may be a closed pipe
            tell(remark)
        try:
            with _noted_in(faults):
                _print(printed)
        except BrokenPipeError:
            if not faults:
                raise
        if faults:
            raise InputError(" ".join(dict.fromkeys(faults)))


@contextmanager
def _noted_in(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        faults.append(str(error))


def _print(pieces: Iterable[str]) -> None:
    if sys.stdout is None:
        return
    try:
        sys.stdout.writelines(pieces)
        print(flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again at exit
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


@contextmanager
def kept_on_failure(keep: Callable[[], str]) -> Iterator[None]:
    """However the block fails, `keep` saves the work, and the user is told what it returns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} {keep()}".rstrip()) from None
    except BrokenPipeError:  # `head` closes a pipe on purpose, so nothing is said
        keep()
        raise
    except BaseException:
        if advice := keep():
            tell(advice)
        raise


def saved_with_advice(checkpoints: Checkpoints, options: argparse.Namespace) -> str:
    """Saves what is done, and gives the command that goes on from there."""
    try:
        with cancelled_by(Event()):
            path = checkpoints.save()
    except InputError as error:
        return f"What is done could not be saved. {error}"
    if path is None:
        return ""
    given = vars(options)
    words = ["bvdesk", options.command, str(path)]
    words += [word for out in options.out for word in ("--out", str(out))]
    words += [
        word for name in ("view", "scheduler") if given.get(name) for word in (f"--{name}", given[name])
    ]
    words += [
        f"--{name.replace('_', '-')}" for name in ("json", "pointwise", "allow_import") if given.get(name)
    ]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return f"What is done is saved. To go on, run:\n  {command}"
