import psutil
import pytest

import bvdesk
from bvdesk.gui.common.background import pool
from tests.gui.driving import (
    answer_next,
    command,
    field,
    load,
    press,
    settle,
    shown_terms,
    type_into,
    wait_until,
)
from tests.state.driving import terms_of

SINE = {"problem": {"kind": "sine"}, "test_size": 300, "learners": [{"kind": "polynomial"}]}


def test_it_opens_running_and_ends_on_the_digits_of_the_command_line(window):
    assert window.desk.runner.is_running
    settle(window)
    assert shown_terms(window) == terms_of(bvdesk.run("tradeoff", workers=1))
    assert len(window.plot_area.figure_view.figure.panels) == 2
    assert len(window.results.table.page.texts) == 50
    assert window.transport.state.text() == "100 learning sets"


def test_a_slider_restarts_the_run_and_a_drag_is_one_undo(window):
    slider = field(window, "problem", "noise").editor.slider
    for position in (20, 30, 40, 50):
        slider.setValue(position)
    settle(window)
    assert {terms["noise"] for terms in shown_terms(window)} == {1.0}
    command(window, "Undo")
    settle(window)
    assert shown_terms(window)[0]["noise"] == pytest.approx(0.09)
    command(window, "Redo")
    assert window.desk.document.experiment.problem.noise == 1


def test_the_status_says_where_a_run_was_stopped(window):
    load(window, **SINE, learning_sets=1_000_000)
    assert wait_until(lambda: window.desk.runner.is_current)
    command(window, "Run or stop")
    settle(window)
    done = window.desk.runner.estimate.rows[0].sets
    assert window.transport.state.text() == f"Stopped at {done:,} of 1,000,000 learning sets"


def test_without_automatic_runs_the_old_picture_is_dimmed_and_cannot_be_exported(window):
    settle(window)
    command(window, "Run after every edit")
    type_into(field(window, "problem", "noise").editor, "0,5")
    assert wait_until(lambda: window.desk.viewpoint.is_dimmed)
    assert not window.desk.runner.is_running
    assert not window.commands.all["Table…"].isEnabled()
    command(window, "Run or stop")
    settle(window)
    assert not window.desk.viewpoint.is_dimmed
    assert shown_terms(window)[0]["noise"] == 0.25


def test_step_mode_adds_one_learning_set_at_a_time(window):
    for sets in (1, 2, 3):
        command(window, "Next learning set")
        settle(window)
        assert {row.sets for row in window.plot_area.drawn_scene.estimate.rows} == {sets}
        assert f"set {sets}" in [mark.label for mark in window.plot_area.figure_view.figure.panels[0].marks]
    window.transport.play.click()
    assert wait_until(lambda: window.desk.runner.step_sets >= 5)
    command(window, "Run or stop")
    settle(window)
    assert not window.commands.all["Play set by set"].isChecked()
    assert shown_terms(window) == terms_of(bvdesk.run("tradeoff"))


def test_closing_mid_run_leaves_no_thread_at_work(window):
    load(window, **SINE, learning_sets=1_000_000)
    assert wait_until(lambda: window.desk.runner.is_current)
    assert window.close()
    assert wait_until(lambda: pool().activeThreadCount() == 0)


def load_own(window, name, **params):
    own = {"kind": "sklearn", "estimator": f"tests.gui.estimators.{name}", "params": params}
    load(window, **SINE | {"learners": [{"kind": "linear"}, own]}, learning_sets=2)
    settle(window)
    assert "not part of scikit-learn" in window.refusal.message.text()


def test_a_hanging_estimator_waits_for_consent_and_stop_ends_its_process(window, tmp_path):
    (folder := tmp_path / "fits").mkdir()
    load_own(window, "Hanging", folder=str(folder))
    answer_next("Cancel")
    press(window.refusal, "Allow…")
    assert not window.desk.runner.is_running
    answer_next("Import and run")
    press(window.refusal, "Allow…")
    assert wait_until(lambda: any(folder.iterdir()) and window.desk.runner.is_current)
    command(window, "Run or stop")
    settle(window)
    assert [row.sets for row in window.desk.runner.estimate.rows] == [2, 0]
    assert wait_until(lambda: not any(psutil.pid_exists(int(path.name)) for path in folder.iterdir()))


@pytest.mark.slow
def test_the_window_survives_a_crashing_estimator(window):
    load_own(window, "Crashing")
    answer_next("Import and run")
    press(window.refusal, "Allow…")
    settle(window)
    assert [row.failed for row in window.desk.runner.estimate.rows] == [0, 2]
    assert "crashed" in window.results.warnings.toPlainText()


def test_the_transport_rewinds_steps_and_at_the_end_plays_on_to_more_sets(window):
    def sets_after(button):
        button.click()
        settle(window)
        return window.desk.runner.estimate.rows[0].sets

    load(window, **SINE, learning_sets=4)
    settle(window)
    transport = window.transport
    buttons = transport.play, transport.rewind, transport.step, transport.finish
    assert [sets_after(button) for button in buttons] == [8, 1, 2, 8]
