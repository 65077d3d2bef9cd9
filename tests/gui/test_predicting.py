"""New rows, the cost of a miss, and the rows needed, in the window."""

import pandas
import pytest
from PySide6.QtWidgets import QApplication

import bvdesk
from tests.api.test_model_in_use import buyers, houses
from tests.gui.driving import drag, press, settle, type_into, wait_until


def opened(window, folder, X, y):
    X.assign(**{y.name: y}).to_csv(folder / "t.csv", index=False)
    text = (
        'learning_sets = 10\nproblem = {kind = "table", path = "t.csv"}\nlearners = [{kind = "tuned_linear"}]'
    )
    (folder / "t.toml").write_text(text)
    window.opener.open(folder / "t.toml")
    settle(window)


def test_a_typed_row_pasted_cells_and_a_file_get_the_predictions_of_python(window, tmp_path, answer_files):
    opened(window, tmp_path, *houses(60))
    new = houses(3, seed=1)[0]
    expected = bvdesk.run(tmp_path / "t.toml").diagnose().predict(new)["prediction"].tolist()
    window.predict.click()
    dialog = QApplication.activeModalWidget()

    def shown():
        assert wait_until(lambda: not dialog.busy)
        return [row[0] for row in dialog.table.page.sheet.rows]

    for name, value in new.iloc[0].items():
        dialog.fields[name].setText(str(value))
    press(dialog, "Predict this row")
    assert shown() == pytest.approx(expected[:1])
    QApplication.clipboard().setText(new.drop(columns="town").to_csv(sep="\t", index=False))
    press(dialog, "Paste cells")
    assert shown() and 'lacks the column "town"' in dialog.fault.text()
    new.to_csv(answer_files(tmp_path / "new.csv"), index=False)
    press(dialog, "Open a file…")
    assert shown() == pytest.approx(expected)
    answer_files(tmp_path / "scored.xlsx")
    press(dialog, "Save the predictions…")
    assert shown() and pandas.read_excel(tmp_path / "scored.xlsx", engine="openpyxl")[
        "prediction"
    ].tolist() == pytest.approx(expected)
    dialog.reject()


def test_a_rare_class_opens_on_its_decisions_and_another_cost_needs_no_fit(window, tmp_path, monkeypatch):
    opened(window, tmp_path, *buyers(400))
    assert window.desk.viewpoint.view == "decision" and " finds " in window.stage.answer.claim.text()
    before = window.desk.runner.estimate.diagnosis.decision
    monkeypatch.setattr("bvdesk.engine.task.Task.__call__", lambda task: pytest.fail("it was fitted again"))
    type_into(window.settings.problem.table.cost.editor, "19")
    settle(window)
    after = window.desk.runner.estimate.diagnosis.decision
    assert after.threshold == 0.05 and after.recall.value > before.recall.value and after.flips


def test_a_line_dragged_on_the_learning_curve_says_how_many_rows(window, tmp_path):
    opened(window, tmp_path, *houses(60))
    card = window.plot_area.figure_view.cards[1]
    now = window.desk.runner.estimate.diagnosis.chosen.error.value**0.5
    for share, words in ((1.05, "takes about"), (0.2, "No number of rows within sight")):
        drag(card.grid.views[0].canvas, (60, now), (60, share * now))
        settle(window)
        assert words in card.heading.finding
