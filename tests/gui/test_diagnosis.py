"""The diagnosis in the window."""

from PySide6.QtCore import QUrl

import bvdesk
from bvdesk.export.diagnosis_text import record
from bvdesk.gui.files.lab_commands import _captured
from tests.gui.driving import choose, command, field, load, press, settle, wait_until

TREE = {
    "problem": {"kind": "friedman1_table", "rows": 150},
    "learners": [{"kind": "tree"}],
    "learning_sets": 10,
}


def test_a_table_gets_its_answer_unasked_and_a_further_learner_adds_its_row(window, tmp_path, open_window):
    load(window, **TREE)
    settle(window)
    assert window.stage.answer.claim.text().startswith("Full tree predicts y with a typical error of")
    press(window.stage.answer, "Show the numbers")
    settle(window)
    page = window.results.diagnosis
    diagnosis = page.diagnosis
    assert record(diagnosis) == bvdesk.run(TREE).diagnose().to_dict()
    assert (window.desk.viewpoint.view, window.results.page) == ("learning_curve", "diagnosis")
    assert "Full tree predicts y with a typical error of" in page.toPlainText()
    caption = _captured(window.desk.viewpoint.scene, "learning_curve", 0, ()).caption
    assert caption == "Diagnosis: learning curves, and the error with all 150 rows."

    position = next(at for at, one in enumerate(diagnosis.advice) if "bagging" in one.sentence)
    page.anchorClicked.emit(QUrl(f"advice/{position}"))
    settle(window)
    first, added = page.diagnosis.learners
    assert first.error == diagnosis.learners[0].error and page.diagnosis.chosen.learner == added.learner

    assert window.files.save_to(tmp_path / "work.bvdesk")
    other = open_window(tmp_path / "work.bvdesk")
    settle(other)
    assert record(other.desk.runner.estimate.diagnosis) == record(page.diagnosis)
    assert not other.desk.losses.are_worth_a_copy


def test_stop_leaves_what_is_measured_and_says_that_it_is_rough(window):
    load(window, **TREE)
    settle(window)
    window.desk.document.edit(("learners",), [{"kind": "tree"}, {"kind": "mlp", "iterations": 3000}])
    assert wait_until(lambda: window.desk.runner.is_current)
    command(window, "Run or stop")
    settle(window)
    assert "no winner yet" in window.stage.answer.beside.text() and "Stopped" in window.transport.state.text()


def test_the_smaller_sets_remain_for_those_who_ask_and_may_be_diagnosed(window):
    load(window, **TREE)
    settle(window)
    full = window.desk.runner.estimate.diagnosis
    assert field(window, "learning_size").isHidden()
    choose(field(window, "problem", "protocol").editor.choice, "disjoint")
    settle(window)
    assert window.desk.viewpoint.scene.row.source.shape.learning_size == 60
    assert window.desk.runner.estimate.diagnosis is None and not field(window, "learning_size").isHidden()
    command(window, "Diagnose")
    settle(window)
    assert window.desk.runner.estimate.diagnosis.chosen.error == full.chosen.error


def test_a_problem_that_cannot_be_diagnosed_says_why(window):
    load(window, problem={"kind": "gaussian"}, learners=[{"kind": "mean"}])
    command(window, "Diagnose")
    settle(window)
    assert "with inputs" in window.notice.message.text() and window.results.page == "results"
