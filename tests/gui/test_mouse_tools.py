import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTableWidgetItem
from pytest import approx
from sklearn.neighbors import KNeighborsClassifier

from bvdesk.figures.layers import LAYER_TITLES
from bvdesk.figures.marks import Map
from tests.gui.driving import (
    card_menu,
    choose,
    command,
    drag,
    field,
    load,
    pixel_of,
    press,
    settle,
    shown_terms,
    turn_wheel,
)

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
LINE_AND_CUBIC = [{"kind": "polynomial", "degree": 1}, {"kind": "polynomial", "degree": 3}]


def canvas(window, number=0):
    settle(window)
    return window.plot_area.figure_view.panels[number].canvas


def marks(window, number=0):
    return {mark.label: mark for mark in canvas(window, number).panel.marks}


def own_set(window):
    return window.desk.document.experiment.problem.own_set


def test_every_fit_follows_a_dragged_point_and_no_term_does(window, answer_files, tmp_path):
    load(window, problem={"kind": "sine"}, learners=LINE_AND_CUBIC, learning_size=8, learning_sets=4)
    window.desk.viewpoint.show_view("fits")
    plot, terms = canvas(window), shown_terms(window)
    xy = plot.panel.handles.xy.copy()
    QTest.mousePress(plot.viewport(), LEFT, pos=pixel_of(plot, xy[2]))
    QTest.mouseMove(plot.viewport(), pixel_of(plot, (0.5, 1.5)))
    held = canvas(window).panel.handles.xy
    xy[2] = 0.5, 1.5
    assert held == approx(xy, abs=0.02)
    for number, degree in enumerate((1, 3)):
        fit = marks(window, number)["your fit"]
        assert fit.y == approx(np.polyval(np.polyfit(*held.T, degree), fit.x))
    assert own_set(window) is None
    QTest.mouseRelease(plot.viewport(), LEFT, pos=pixel_of(plot, (0.5, 1.5)))
    assert "your points (not counted)" in marks(window)
    assert "count in no estimate" in window.plot_area.figure_view.figure.note
    assert shown_terms(window) == terms

    path = answer_files(tmp_path / "moved.bvdesk")
    command(window, "Save as…")
    command(window, "Undo")
    assert "set 1" in marks(window)
    command(window, "Redo")
    settle(window)
    window.opener.open(path)
    assert canvas(window).panel.handles.xy == approx(held)
    card_menu(window)["Reset the points"].trigger()
    assert "set 1" in marks(window)


def test_classes_gain_and_lose_points_and_the_boundary_is_the_learners(window):
    load(
        window,
        problem={"kind": "gaussians"},
        learners=[{"kind": "knn", "k": 1}],
        learning_size=6,
        learning_sets=2,
    )
    plot = canvas(window)
    card_menu(window)["class 2"].trigger()
    QTest.mouseDClick(
        plot.viewport(), LEFT, pos=pixel_of(plot, (plot.panel.x.high - 0.3, plot.panel.y.low + 0.3))
    )
    settle(window)
    assert (len(own_set(window).y), own_set(window).y[-1]) == (7, "class 2")
    QTest.mouseClick(plot.viewport(), RIGHT, pos=pixel_of(plot, own_set(window).x[0]))
    settle(window)
    own = own_set(window)
    assert len(own.y) == 6
    border, oracle = marks(window)["your fit"], KNeighborsClassifier(1).fit(own.x, own.y)
    on_border = np.column_stack([border.x, border.y])[np.isfinite(border.x)]
    sides = [oracle.predict(on_border + step) for step in [(0.2, 0), (-0.2, 0), (0, 0.2), (0, -0.2)]]
    assert np.mean([len(set(around)) == 2 for around in zip(*sides, strict=True)]) > 0.8


def test_too_few_points_for_a_learner_are_said_so_and_can_still_be_moved(window):
    problem = {"kind": "sine", "own_set": {"x": [0.2, 0.8], "y": [0, 1]}}
    load(window, problem=problem, learners=[{"kind": "knn", "k": 5}], learning_sets=2)
    assert "no fit to your points: it needs k = 5" in canvas(window).panel.title
    assert len(canvas(window).panel.handles.xy) == 2
    choose(window.settings.problem.kind, "Friedman 1")
    assert own_set(window) is None


def test_a_table_of_two_columns_shows_its_curves_in_its_own_units(window, tmp_path):
    years = np.arange(1950, 2010)
    rows = "".join(f"{year},{3 * (year - 1950) + np.sin(year):.4f}\n" for year in years)
    (tmp_path / "t.csv").write_text("when,size\n" + rows)
    problem = {"kind": "table", "path": str(tmp_path / "t.csv"), "target": "size", "split": "shuffled"}
    load(window, problem=problem, learners=[{"kind": "linear"}], learning_sets=6)
    window.desk.viewpoint.show_view("overview")
    shown = marks(window)
    points, fit = shown["set 1"], shown["fit to set 1"]
    assert set(points.x.round(6)) < set(years)
    assert fit.y == approx(np.polyval(np.polyfit(points.x, points.y, 1), fit.x))
    plot = canvas(window)
    drag(plot, plot.panel.handles.xy[0], (1960, 150))
    fit, own = marks(window)["your fit"], own_set(window)
    assert fit.y == approx(np.polyval(np.polyfit(own.x, own.y, 1), fit.x))


def test_a_stroke_redraws_the_bayes_model_in_one_undo_step(open_window):
    window = open_window()
    load(window, problem={"kind": "drawn"}, learners=LINE_AND_CUBIC[:1], learning_sets=4)
    window.desk.viewpoint.switch_layer("points")
    before = marks(window)["truth"].y
    drag(canvas(window), (0.0, -1.0), (0.5, 0.0), (1.0, 1.0))
    bayes = marks(window)["truth"]
    assert bayes.y == approx(2 * bayes.x - 1, abs=0.05)
    assert shown_terms(window)[0]["bias2"] < 0.01
    command(window, "Undo")
    assert marks(window)["truth"].y == approx(before)


def test_each_layer_is_switched_alone_and_residuals_end_on_the_fit(window):
    load(window, problem={"kind": "sine"}, learners=LINE_AND_CUBIC[:1], learning_sets=4)
    for title in LAYER_TITLES.values():
        before = set(marks(window))
        card_menu(window, layers=True)[title].trigger()
        assert len(before ^ set(marks(window))) == 1
    window.desk.viewpoint.refocus(layers=["points", "residuals"])
    points, residuals = marks(window)["set 1"], marks(window)["residuals"]
    assert residuals.y[1::3] == approx(np.polyval(np.polyfit(points.x, points.y, 1), points.x))


def test_pointing_at_a_term_lights_it_and_fades_the_rest(window):
    usual = marks(window, 1)
    window.results.equation.linkHovered.emit("bias2")
    lit = marks(window, 1)
    assert lit["variance"].opacity < 0.3 < lit["bias²"].opacity == usual["variance"].opacity
    assert "bias" in marks(window)
    window.results.equation.linkHovered.emit("")
    assert "bias" not in marks(window)


def test_zooming_keeps_the_place_under_the_pointer_and_a_map_where_it_was(window):
    load(window, problem={"kind": "gaussians"}, learners=[{"kind": "linear"}], learning_sets=2)
    whole, pixel = canvas(window).panel, pixel_of(canvas(window), (1, 1))
    turn_wheel(canvas(window), pixel, 3, Qt.KeyboardModifier.NoModifier)
    assert canvas(window).panel.x == whole.x
    turn_wheel(canvas(window), pixel, 3)
    part = canvas(window).panel
    assert part.x.high - part.x.low == approx(0.8**3 * (whole.x.high - whole.x.low))
    assert (pixel_of(canvas(window), (1, 1)) - pixel).manhattanLength() < 15  # the ticks' width may differ
    shading = next(mark for mark in part.marks if isinstance(mark, Map))
    assert shading.extent_in(part) == (whole.x.low, whole.x.high, whole.y.low, whole.y.high)
    card_menu(window)["Lock the axes"].trigger()
    assert canvas(window).panel.x == whole.x


def test_locked_axes_hold_and_mark_what_leaves_them(window):
    axis = canvas(window, 1).panel.y
    card_menu(window, 1)["Lock the axes"].trigger()
    window.desk.document.edit(("problem", "noise"), 1.0)
    assert canvas(window, 1).panel.y == axis
    assert "off the scale" in marks(window, 1)


def test_axes_hold_still_under_a_dragged_slider_and_then_catch_up(window):
    axis = canvas(window, 1).panel.y
    window.side.turn()
    window.activateWindow()
    slider = field(window, "problem", "noise").editor.slider
    slider.setFocus()
    settle(window)
    slider.setSliderDown(True)
    slider.setValue(slider.maximum())
    assert canvas(window, 1).panel.y == axis
    slider.setSliderDown(False)
    assert canvas(window, 1).panel.y.high > 4


def test_points_can_be_placed_with_the_keyboard_alone(window):
    load(window, problem={"kind": "sine"}, learners=LINE_AND_CUBIC[:1], learning_size=3, learning_sets=2)
    card_menu(window)["Edit the points…"].trigger()
    dialog = QApplication.activeModalWidget()
    press(dialog, "&Add a point")
    for column, text in enumerate(("0,5", "two")):
        dialog.table.setItem(3, column, QTableWidgetItem(text))
    dialog.accept()
    assert dialog.fault.text().startswith("Row 4") and own_set(window) is None
    dialog.table.item(3, 1).setText("−2")
    dialog.accept()
    assert (len(own_set(window).x), own_set(window).x[3], own_set(window).y[3]) == (4, 0.5, -2)


def test_a_point_in_the_hand_is_let_go_when_the_classes_change(window):
    load(window, problem={"kind": "gaussians", "classes": 3}, learners=[{"kind": "knn"}], learning_sets=2)
    window.desk.viewpoint.show_view("fits")
    plot, tools = canvas(window), window.plot_area.mouse_tools
    tools.new_class = 2
    QTest.mousePress(plot.viewport(), LEFT, pos=pixel_of(plot, plot.panel.handles.xy[0]))
    assert tools.is_busy
    window.desk.document.edit(("problem", "classes"), 2)
    plot = canvas(window)
    assert not tools.is_busy and tools.new_class == 0
    QTest.mouseRelease(plot.viewport(), LEFT)
    assert own_set(window) is None
