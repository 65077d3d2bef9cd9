"""The layout of panels, the tabs, clicks in the views of mechanisms, and the figure's dialog."""

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from bvdesk.figures.views.catalogue import VIEWS, views_of
from bvdesk.gui.dialogs.figure_dialog import FigureDialog
from tests.gui.driving import (
    card_menu,
    choose,
    command,
    load,
    press,
    settle,
    spin,
    wait_until,
    when_dialog_opens,
)

SMALL = {"problem": {"kind": "sine"}, "learning_sets": 4, "test_size": 100}
DEGREES = {"parameter": "degree", "values": [1, 3]}
SWEPT = SMALL | {"learners": [{"kind": "polynomial"}], "sweep": DEGREES}


def shown_panels(window):
    view = window.plot_area.figure_view
    return view.panels[: len(view.figure.panels)]


def plotting_area(panel):
    box = panel.canvas.mapFromScene(panel.canvas._box.sceneBoundingRect()).boundingRect()
    return box.translated(panel.canvas.mapTo(panel.canvas.window(), QPoint()))


def click(window, place, x, y):
    canvas = shown_panels(window)[place].canvas
    point = canvas.mapFromScene(canvas._box.mapViewToScene(QPointF(x, y)))
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=point)
    settle(window)


def show(window, view):
    window.desk.viewpoint.show_view(view)
    settle(window)


def test_plotting_areas_match_and_line_up_and_curves_are_named_once_at_any_size(window):
    load(window, **SWEPT)
    settle(window)
    for view, size in (("paired", (1366, 768)), ("paired", (1100, 620))):
        window.resize(*size)
        show(window, view)
        spin(20)
        areas = [plotting_area(panel) for panel in shown_panels(window)]
        assert len({(area.width(), area.height()) for area in areas}) == 1
        assert (len({area.top() for area in areas}), len({area.left() for area in areas})) == (
            len(areas) / 2,
            2,
        )
    show(window, "overview")
    terms = shown_panels(window)[1]
    assert "variance" in terms.labels.accessibleName() and "variance" not in terms.legend.accessibleName()
    window.plot_area.figure_view.setFixedWidth(400)
    spin(20)
    assert not terms.labels.labels and "variance" in terms.legend.accessibleName()


def test_every_view_is_under_one_of_four_tabs_and_clicks_pick_a_cell_a_member_and_a_fold(window):
    bagged = {"kind": "bagging", "size": 5, "base": {"kind": "polynomial"}}
    chooser = {"kind": "select", "base": {"kind": "knn"}, "parameter": "k", "values": [1, 3], "folds": 3}
    sweep = DEGREES | {"across": {"parameter": "learning_size", "values": [40, 20]}}
    load(window, **SMALL, learners=[{"kind": "polynomial"}, bagged, chooser], sweep=sweep)
    settle(window)
    area, tabs, offered = window.plot_area, window.tabs, []
    for position in (3, 2, 1, 0):
        tabs.bar.setCurrentIndex(position)
        offered += [tabs.views.itemText(at) for at in range(tabs.views.count())]
    assert sorted(offered) == sorted(VIEWS[view].title for view in views_of(window.desk.runner.estimate))
    assert tabs.bar.sizeHint().width() <= tabs.bar.width()
    card_menu(window)["Dartboard"].trigger()
    assert (window.desk.viewpoint.view, tabs.views.currentText()) == ("target", "Dartboard")
    show(window, "map")
    click(window, 1, 0, 0)
    assert (
        window.desk.viewpoint.scene.name_of(window.desk.viewpoint.scene.row)
        == "Polynomial, N = 20, degree = 1"
    )
    show(window, "members")
    click(window, 0, 0.5, -2)
    assert (window.desk.viewpoint.scene.learner_index, area.figure_view.figure.panels[2].title) == (
        1,
        "The first 3 of 5",
    )
    show(window, "folds")
    area.controls.part_spinner.stepUp()
    settle(window)
    assert area.figure_view.figure.panels[1].title.startswith("Fold 2")


def test_the_dialog_writes_the_panel_at_the_size_that_it_previews(window, answer_files, tmp_path):
    load(window, **SWEPT)
    settle(window)
    path, previews = answer_files(tmp_path / "figure.png"), []

    def fill_in(dialog):
        choose(dialog.panel, "2.")
        dialog.wide.setValue(10)
        dialog.high.setValue(8)
        wait_until(lambda: not dialog.busy)
        previews.append(dialog.preview.pixmap().size())
        press(dialog, "Export…")

    when_dialog_opens(fill_in)
    command(window, "Figure…")
    assert previews[0].width() / previews[0].height() == pytest.approx(10 / 8, abs=0.01)
    with Image.open(path) as image:
        assert image.size == (int(300 * 10 / 2.54), int(300 * 8 / 2.54))


def test_the_dialog_stops_an_animation_and_tells_why_a_file_was_not_written(window, answer_files, tmp_path):
    load(window, **SWEPT)
    settle(window)
    area, path = window.plot_area, answer_files(tmp_path / "run.gif")
    dialog = FigureDialog(window.desk.viewpoint.scene, "compare", area.figure_view.figure, "run", window)
    dialog.show()
    choose(dialog.motion, "Animation: a growing run")
    press(dialog, "Export…")
    press(dialog, "Stop")
    answer_files(tmp_path / "gone" / "run.gif")
    press(dialog, "Export…")
    assert wait_until(lambda: not dialog.busy)
    assert dialog.isVisible() and "gone" in dialog.fault.text() and not path.exists()
    dialog.reject()
