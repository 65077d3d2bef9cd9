"""Regenerates the manual's pictures: `xvfb-run -s "-screen 0 1366x768x24" python -m docs.screenshots`."""

import os
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from bvdesk.gui.application import prepare
from bvdesk.gui.window import Window
from bvdesk.storage.opening import find, open_file
from tests.gui.driving import command, load, open_lesson, settle, spin, wait_until, when_dialog_opens

PICTURES = Path(__file__).parent / "pictures"
TABLE = Path(__file__).parents[1] / "tests" / "tables" / "inputs" / "repeated_subjects.csv"


def photograph(widget, name):
    spin(300)
    widget.grab().save(str(PICTURES / f"{name}.png"))


def main():
    collector = prepare(QApplication([]))
    window = Window(open_file(find("tradeoff")))
    window.files.may_leave = lambda: True
    window.show()
    settle(window)
    photograph(window, "window")

    window.set_theme("dark")
    open_lesson(window, "classification")
    settle(window)
    photograph(window, "classes")

    window.set_theme("light")
    open_lesson(window, "tradeoff", 1)
    command(window, "Presenter mode")
    settle(window)
    photograph(window, "presenter")
    command(window, "Presenter mode")

    def choose_target(dialog):
        dialog.form.edited.emit("target", "score")
        wait_until(lambda: not dialog.busy)
        photograph(dialog, "import")
        dialog.reject()

    when_dialog_opens(choose_target)
    window.files.open(TABLE)

    learners = [{"kind": "linear"}, {"kind": "tree"}, {"kind": "random_forest"}]
    load(window, problem={"kind": "friedman1_table"}, learners=learners)
    settle(window)
    photograph(window, "diagnosis")
    window.shut_down()
    collector.timer.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BVDESK_HOME"] = home
        PICTURES.mkdir(exist_ok=True)
        main()
