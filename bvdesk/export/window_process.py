"""Opens the window on a result, in a process of its own, so that a notebook's kernel stays free."""

import subprocess
import sys
from pathlib import Path
from threading import Thread
from uuid import uuid4

from bvdesk.errors import InputError
from bvdesk.files import own_folder
from bvdesk.storage.saved_work import ENDING, save_work
from bvdesk.storage.work import Work

READY = "ready"  # the last word of `cli/showing.py`, if the window can open


def open_window(work: Work) -> None:
    path = own_folder("shown") / uuid4().hex[:12] / f"result{ENDING}"
    try:
        path.parent.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot write to {path.parent.parent}: {error.strerror}.") from error
    save_work(path, work, keeps_full_path=True)
    process = subprocess.Popen(
        # -P keeps the current folder off the path, where a stray random.py may lie.
        [sys.executable, "-P", "-m", "bvdesk.cli.showing", str(path)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,  # interrupting the kernel must not close the window
    )
    Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie
    assert process.stdout is not None
    said = []
    with process.stdout as lines:
        for line in lines:
            if (text := line.decode(errors="replace").rstrip()) == READY:
                return
            said.append(text)
    discard(path)
    raise InputError("The window cannot open. " + "\n".join(said[-5:]))


def discard(path: Path) -> None:
    """Removes the copy, and its folder unless the user has saved something else there."""
    path.unlink(missing_ok=True)
    if not any(path.parent.iterdir()):
        path.parent.rmdir()
