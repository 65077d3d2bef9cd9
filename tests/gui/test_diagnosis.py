"""The diagnosis in the window."""

import pytest
from PySide6.QtCore import QUrl

import bvdesk
from bvdesk.diagnosis import folds, what_ifs
from bvdesk.export.diagnosis_text import record
from bvdesk.gui.files.lab_commands import _captured
from tests.gui.driving import command, load, settle, wait_until

TREE = {
    "problem": {"kind": "friedman1_table", "rows": 150},
    "learners": [{"kind": "tree"}],
    "learning_sets": 4,
}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(folds, "MOST_REPEATS", 1)
    monkeypatch.setattr(what_ifs, "BOOSTING_CELLS", 0)


def test_it_shows_what_python_gives_follows_its_settings_is_saved_and_its_advice_can_be_added(
    window, tmp_path
):
    load(window, **TREE)
    command(window, "Diagnose")
    settle(window)
    page = window.results.diagnosis
    diagnosis = page.diagnosis
    assert record(diagnosis) == bvdesk.run(TREE).diagnose().to_dict()
    assert (window.desk.viewpoint.view, window.results.page) == ("learning_curve", "diagnosis")
    assert "Which model? Full tree." in page.toPlainText()
    caption = _captured(window.desk.viewpoint.scene, "learning_curve", 0, ()).caption
    assert caption == "Diagnosis: learning curves, and the error with all 150 rows."

    position = next(at for at, one in enumerate(diagnosis.advice) if "bagging" in one.sentence)
    page.anchorClicked.emit(QUrl(str(position)))
    settle(window)
    assert [learner.kind for learner in window.desk.document.experiment.learners] == ["tree", "bagging"]
    assert page.diagnosis is None and window.results.page == "results"
    command(window, "Undo")
    command(window, "More sets")
    settle(window)
    assert page.diagnosis is diagnosis

    assert window.files.save_to(tmp_path / "work.bvdesk")
    window.desk.runner._diagnoses.clear()
    window.files.open(tmp_path / "work.bvdesk")
    settle(window)
    assert record(page.diagnosis) == record(diagnosis) and not window.desk.losses.are_worth_a_copy


def test_stop_leaves_what_is_measured_and_says_that_it_is_rough(window):
    load(window, **TREE | {"learners": [{"kind": "mlp", "iterations": 3000}]})
    settle(window)
    command(window, "Diagnose")
    assert wait_until(lambda: window.results.diagnosis.diagnosis)
    window.run_or_stop()
    settle(window)
    assert "rough" in window.results.diagnosis.toPlainText() and not window.desk.diagnoser.is_running


def test_a_problem_that_cannot_be_diagnosed_says_why(window):
    load(window, problem={"kind": "gaussian"}, learners=[{"kind": "mean"}])
    command(window, "Diagnose")
    settle(window)
    assert "with inputs" in window.notice.message.text() and window.results.page == "results"
