import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QLineEdit, QSlider

from bvdesk.problems.catalogue import PROBLEMS
from tests.gui.driving import (
    choose,
    command,
    field,
    load,
    settings_of,
    settle,
    shown_terms,
    type_into,
    wait_until,
)
from tests.state.driving import terms_of
from tests.tables.samples import INPUTS

FRIEDMAN = {"problem": {"kind": "friedman1"}, "learning_size": 60, "test_size": 50, "learning_sets": 2}


def test_a_wrong_value_is_explained_beside_its_field_and_changes_nothing(window):
    command(window, "Lesson or settings")
    before, row = window.desk.document.experiment, field(window, "learners", 0, "count")
    type_into(row.editor, "-3")
    assert row.fault.isVisible()
    assert "whole number from 1 to 1,000" in row.fault.text()
    assert window.desk.document.experiment is before
    type_into(row.editor, "12")
    assert not row.fault.isVisible()


def test_a_fault_that_only_the_run_finds_is_shown_at_its_field_too(window):
    choose(settings_of(window).problem.kind, "Formula")
    type_into(field(window, "problem", "function").editor, "log(x - 2)")
    settle(window)
    assert "undefined" in field(window, "problem", "function").fault.text()
    assert window.desk.viewpoint.is_dimmed or window.desk.runner.estimate is None


@pytest.mark.slow
def test_every_problem_can_be_chosen_and_runs_with_learners_that_suit_it(window):
    load(window, **FRIEDMAN, learners=[{"kind": "linear"}])
    for kind, cls in PROBLEMS.items():
        if kind != "table":
            settings_of(window).problem.kind.activated.emit(list(PROBLEMS).index(kind))
            settle(window)
            assert isinstance(window.plot_area.drawn_scene.row.source.problem, cls), (
                window.refusal.message.text()
            )


def test_a_wrapper_wraps_the_learner_and_its_base_can_be_swept(window):
    load(window, **FRIEDMAN, learners=[{"kind": "knn", "k": 3}])
    choose(field(window, "learners", 0).findChild(QComboBox), "Bagging")
    field(window, "learners", 0, "base", "k").sweep.click()
    type_into(settings_of(window).sweep.along.values, "1..4")
    settle(window)
    assert [row.settings.base.k for row in window.desk.runner.estimate.rows] == [1, 2, 3, 4]
    choose(field(window, "learners", 0, "base").findChild(QComboBox), "Linear")
    assert window.desk.document.experiment.sweep is None


def test_a_learner_with_nothing_to_select_stays_and_its_row_says_why(window):
    load(window, **FRIEDMAN, learners=[{"kind": "mean"}])
    row = field(window, "learners", 0)
    choose(row.findChild(QComboBox), "Model selection")
    assert row.fault.text().startswith("Learner: Mean has no parameter")
    assert row.findChild(QComboBox).currentText() == "Mean" and not window.desk.document.can_undo


def test_the_add_menu_offers_the_learners_that_suit_and_adds_the_one_chosen(window):
    load(window, **FRIEDMAN, learners=[{"kind": "linear"}])
    menu = settings_of(window).learners.add_menu
    menu.aboutToShow.emit()
    offered = {action.data(): action for action in menu.actions()}
    offered["mlp"].trigger()
    assert "majority" not in offered and window.desk.document.experiment.learners[1].weight_decay == 0.03


@pytest.mark.slow
def test_a_scikit_learn_estimator_is_found_by_name_and_its_parameters_are_swept(window):
    load(window, **FRIEDMAN, learners=[{"kind": "linear"}])
    choose(field(window, "learners", 0).findChild(QComboBox), "scikit-learn")
    row = field(window, "learners", 0, "estimator")
    assert wait_until(lambda: row.listed)
    type_into(row.choice, "Ridge")
    adding = field(window, "learners", 0, "params")
    assert wait_until(lambda: "alpha" in adding.listed)
    type_into(adding.choice, "alpha")
    field(window, "learners", 0, "params", "alpha").sweep.click()
    settle(window)
    rows = window.desk.runner.estimate.rows
    assert rows[0].settings.estimator == "sklearn.linear_model.Ridge"
    assert rows[0].terms["train_error"].value < rows[-1].terms["train_error"].value


def test_an_infinite_parameter_can_be_typed_and_copied_as_a_script(window):
    learner = {
        "kind": "sklearn",
        "estimator": "sklearn.linear_model.LogisticRegression",
        "params": {"C": 1.0},
    }
    load(window, **FRIEDMAN | {"problem": {"kind": "gaussians"}}, learners=[learner])
    type_into(field(window, "learners", 0, "params", "C").editor, "inf")
    settle(window)
    assert window.desk.runner.estimate.rows[-1].settings.params == {"C": float("inf")}
    command(window, "Copy as Python")
    exec(QGuiApplication.clipboard().text(), made := {})
    assert terms_of(made["result"]) == shown_terms(window)


def test_the_cursor_is_shared_by_the_plot_the_slider_and_the_table(window):
    settle(window)
    canvas = window.plot_area.figure_view.panels[1].canvas
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(canvas.width() - 2, 100))
    settle(window)
    assert window.plot_area.controls.cursor_slider.value() == window.results.table.currentIndex().row() == 49
    assert "bias²" in window.plot_area.figure_view.cards[1].heading.readout
    assert "bias² outweighs variance" in window.results.verdict.text()
    window.results.table.selectRow(0)
    settle(window)
    assert window.plot_area.figure_view.figure.panels[0].title.endswith("−4")


def test_the_pointwise_histogram_follows_clicks_and_keys(window):
    window.desk.viewpoint.show_view("pointwise")
    settle(window)
    canvas = window.plot_area.figure_view.panels[0].canvas
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(0, 100))
    settle(window)
    stops = sorted(canvas.panel.stops)
    assert canvas.panel.cursor == stops[0]
    QTest.keyClick(canvas, Qt.Key.Key_Right)
    settle(window)
    assert canvas.panel.cursor == stops[1]


def test_a_pinned_result_stays_on_the_plots(window):
    settle(window)
    before = [terms["error"] for terms in shown_terms(window)]
    command(window, "Pin this result")
    window.desk.document.edit(("learning_size",), 100)
    settle(window)
    pinned = next(
        mark for mark in window.plot_area.figure_view.figure.panels[1].marks if mark.label == "pinned"
    )
    assert pinned.y.tolist() == before


def test_every_control_has_a_name_and_the_window_fits_a_small_screen(window):
    settings_of(window)
    settle(window)
    controls = [one for kind in (QComboBox, QSlider, QAbstractSpinBox) for one in window.findChildren(kind)]
    assert len(controls) > 15
    assert [one for one in controls if not one.accessibleName()] == []
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700


def test_no_shortcut_is_used_twice_or_taken_by_a_text_field_on_x11(window):
    keys = [key.toString() for action in window.commands.all.values() for key in action.shortcuts()]
    assert len(set(keys)) == len(keys)
    assert not {"Ctrl+D", "Ctrl+E", "Ctrl+K", "Ctrl+U"} & set(keys)


def test_the_theme_and_the_layout_are_remembered(open_window):
    window = open_window()
    command(window, "Dark")
    window.columns.moveSplitter(400, 1)
    left = window.columns.sizes()[0]
    window.close()
    again = open_window()
    settle(again)
    assert again.columns.sizes()[0] == pytest.approx(left, abs=10)
    assert again.plot_area.figure_view.panels[0].canvas.grab().toImage().pixelColor(1, 1).lightness() < 60


def test_editing_a_sweep_value_from_1_to_1_point_0_is_an_edit(window):
    learner = {"kind": "sklearn", "estimator": "sklearn.tree.DecisionTreeRegressor"}
    swept = {"parameter": "params.max_features", "values": [1]}
    load(window, problem={"kind": "friedman1"}, learners=[learner], learning_sets=2, sweep=swept)
    settle(window)
    one_input, values = shown_terms(window)[0]["error"], field(window, "sweep", "values")
    type_into(values, "1.0")
    settle(window)
    assert shown_terms(window)[0]["error"] < one_input
    assert settings_of(window).sweep.along.values.line.text() == "1.0"
    type_into(values, "0.5..1 by 0.5")
    assert repr(list(window.desk.document.experiment.sweep.values)) == "[0.5, 1.0]"


def test_the_panels_take_a_tables_task_from_the_engine(window):
    load(
        window,
        problem={"kind": "table", "path": str(INPUTS / "signed_labels.csv")},
        learners=[{"kind": "knn"}],
    )
    settle(window)
    assert not field(window, "loss").isHidden()
    kinds = field(window, "learners", 0).title.buddy()
    assert kinds.findText("Majority") >= 0 > kinds.findText("Mean")


def test_settings_that_were_out_of_sight_show_the_document_and_the_run_when_turned_to(window):
    window.desk.document.edit(
        ("learners",), [{"kind": "gaussian_basis"}, {"kind": "gaussian_basis", "count": 7}]
    )
    settle(window)
    window.desk.viewpoint.refocus(learner=1)
    assert not window.settings.isVisible()
    assert settings_of(window).learners.list.currentRow() == 1
    assert field(window, "learners", 1, "count").editor.findChild(QLineEdit).text() == "7"


def test_a_panel_that_is_out_of_sight_never_takes_the_keyboard(window):
    settle(window)
    if focus := window.focusWidget():
        focus.clearFocus()
    window.settings.learners.add("polynomial")
    assert not window.settings.isAncestorOf(window.focusWidget() or window)


def test_a_setting_with_no_effect_is_reset_or_greyed(window):
    problem = {"kind": "formula", "function": "x", "input_distribution": "gaussian", "correlation": 0.5}
    choice = {"kind": "select", "base": {"kind": "local"}, "parameter": "width", "values": [0.5, 1]}
    load(window, problem=problem, learners=[choice], learning_sets=2, test_size=20)
    assert not field(window, "learners", 0, "base", "width").isEnabled()
    assert field(window, "learners", 0, "base", "degree").isEnabled()
    window.desk.document.edit(("problem", "input_distribution"), "uniform")
    assert window.desk.document.experiment.problem.correlation == 0
