"""Regenerates the manual's pictures and the chapters' thumbnails.

xvfb-run -s "-screen 0 1366x768x24" python -m docs.screenshots
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QApplication

from bvdesk.figures.marks import Text
from bvdesk.gui.application import prepare
from bvdesk.gui.common import theme
from bvdesk.gui.learn.cards import thumbnail_name
from bvdesk.gui.plots.drawing.canvas import Canvas
from bvdesk.gui.plots.drawing.items import Look
from tests.gui.driving import DrivenWindow, command, open_lesson, settle, spin, when_dialog_opens

PICTURES, RESOURCES = Path(__file__).parent / "pictures", Path(__file__).parents[1] / "resources"
# For each chapter: a lesson, its step, a view and one of that view's panels.
THUMBNAILS = (
    ("dartboard", 0, "target", 3),
    ("pointwise", 0, "fits", 0),
    ("more-data", 0, "fits", 0),
    ("complexity-tree", 0, "tradeoff", 0),
    ("model-selection", 0, "folds", 1),
    ("classification", 0, "fits", 0),
    ("complexity-tree", 0, "fits", 0, "7. Trees"),
    ("bagging", 0, "compare", 0),
    ("noise-ceiling", 0, "learning_curve", 1),
    ("first-lab", 0, "fits", 0),
)


def photograph(widget, name):
    spin(300)
    widget.grab().save(str(PICTURES / f"{name}.png"))


def draw_thumbnail(window, lesson, step, view, at, chapter=None):
    open_lesson(window, lesson, step)
    settle(window)
    window.desk.viewpoint.show_view(view)
    settle(window)
    panels = window.plot_area.figure_view.figure.panels
    panel = panels[min(at, len(panels) - 1)]
    x, y = (replace(axis, label="", ticks=()) for axis in (panel.x, panel.y))
    bare = replace(
        panel, x=x, y=y, cursor=None, marks=[one for one in panel.marks if not isinstance(one, Text)]
    )
    for is_dark in (False, True):
        canvas = Canvas()
        canvas.resize(520, 480)
        canvas.show()
        canvas.show_panel(bare, Look(is_dark, 1.9, window.font()))
        spin(100)
        name = thumbnail_name(chapter or window.desk.document.place.lesson.topic, is_dark)
        canvas.grab(canvas.plotting_area().toRect()).save(str(RESOURCES / "thumbnails" / name))
        canvas.deleteLater()


def main():
    collector = prepare(QApplication([]))
    window = DrivenWindow()
    window.workspace("learn").files.may_leave = lambda: True
    window.show()
    settle(window)
    photograph(window, "window")
    for thumbnail in THUMBNAILS:
        draw_thumbnail(window, *thumbnail)

    theme.choose("dark")
    open_lesson(window, "classification")
    settle(window)
    photograph(window, "classes")

    theme.choose("light")
    open_lesson(window, "derivation", 2)
    command(window, "Present, or back to the slide")
    window.presenter.slides.unfolding.begin(is_at_end=True)
    settle(window)
    window.toast.hide()
    photograph(window, "slide")
    window.presenter.end_lecture()
    window.show_course()
    settle(window)
    photograph(window, "learn")

    window.opener.open(RESOURCES / "lessons" / "visits.csv")
    settle(window)
    photograph(window, "diagnosis")
    when_dialog_opens(lambda dialog: (photograph(dialog, "import"), dialog.reject()))
    window.files.revise_table()
    window.shut_down()
    collector.timer.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["BVDESK_HOME"] = home
        main()
