"""The process behind `Result.show`: it says whether the window can open, then opens it on a copy."""

import gc
import os
import sys
from pathlib import Path

from bvdesk.gui.system import missing_requirement


def show(path: Path) -> int:
    if reason := missing_requirement(headless_is_fine=False):
        print(reason)
        return 1
    gc.disable()  # it only slows the imports; the window collects on its own thread
    from bvdesk.gui.finder import FileOpeningApplication

    application = FileOpeningApplication()  # Qt ends the process here, and says why, if the display is dead
    from bvdesk.export.window_process import READY, discard
    from bvdesk.gui.application import launch

    written = path.stat().st_mtime_ns

    def discard_unless_saved_to() -> None:
        if path.exists() and path.stat().st_mtime_ns == written:
            discard(path)

    application.aboutToQuit.connect(discard_unless_saved_to)
    print(READY, flush=True)
    for stream in (1, 2):  # nobody reads them any more
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    return launch(str(path), None, allow_import=False, application=application)


if __name__ == "__main__":
    raise SystemExit(show(Path(sys.argv[1])))
