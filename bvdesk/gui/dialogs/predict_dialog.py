"""Predicts new rows with a table's model: one that is typed in, pasted cells, or a file."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from bvdesk.engine.estimate import Estimate
from bvdesk.errors import InputError
from bvdesk.export.predictions import check_destination, predicted_sheet, write_predictions
from bvdesk.export.sheets import Sheet
from bvdesk.figures.marks import shortened
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.theme import GAP, PAD, length
from bvdesk.gui.common.widgets import (
    ALARM,
    MUTED,
    Choice,
    across,
    button,
    down,
    holder,
    label,
    of_kind,
    scrolling,
    section,
)
from bvdesk.gui.panels.sheet_view import Page, SheetView
from bvdesk.problems.table_source import TableSource
from bvdesk.studies.using.predictor import USUAL_LEVEL, Predictor, schema_of
from bvdesk.tables.new_files import Part, parts_of_file, parts_of_text
from bvdesk.tables.new_rows import Schema, Tally
from bvdesk.tables.reading import TABLE_ENDINGS
from bvdesk.tables.wording import counted

SHOWN_ROWS, MOST_TYPED, MOST_LISTED = 200, 100, 200
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
Rows = Callable[[Schema, Tally], Iterator[Part]]


class _Scorer:
    """The work of the dialog, for any thread. Each learner's models are fitted once."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate, self._predictors = estimate, dict[str, Predictor]()

    def _parts(self, learner: str, rows: Rows, tally: Tally) -> tuple[Predictor, Iterator[Part]]:
        if learner not in self._predictors:
            self._predictors[learner] = Predictor(self._estimate, learner, isolates=True)
        predictor = self._predictors[learner]
        assert predictor.schema is not None
        return predictor, rows(predictor.schema, tally)

    def preview(self, learner: str, level: float, rows: Rows) -> tuple[Page, str]:
        """The model's columns come first, where they are seen."""
        predictor, parts = self._parts(learner, rows, tally := Tally())
        part = next(parts)
        said = [f"The first {SHOWN_ROWS} rows are shown; saving scores them all."] * (
            len(part.x) > SHOWN_ROWS
        )
        sheet, carried = (
            predicted_sheet(
                predictor, replace(part, x=part.x[:SHOWN_ROWS]), level, Tally() if said else tally
            ),
            len(part.names),
        )
        lines = [[*row[carried:], *row[:carried]] for row in sheet.rows]
        page = Page(Sheet(sheet.name, [*sheet.headings[carried:], *sheet.headings[:carried]], lines))
        return page, " ".join([*said, *tally.sentences()])

    def save(self, learner: str, level: float, rows: Rows, path: Path) -> tuple[None, str]:
        predictor, parts = self._parts(learner, rows, tally := Tally())
        write_predictions(path, (predicted_sheet(predictor, part, level, tally) for part in parts), tally)
        return None, " ".join([f"Wrote {counted(tally.rows, 'row')} to {path.name}.", *tally.sentences()])


class PredictDialog(QDialog):
    """`estimate` is of a table that bvdesk has read, and has a finished diagnosis."""

    def __init__(self, estimate: Estimate, parent: QWidget) -> None:
        super().__init__(parent)
        source, diagnosis = estimate.plan.sources[0], estimate.diagnosis
        assert isinstance(source, TableSource) and diagnosis and diagnosis.chosen
        self.setWindowTitle(f"Predict {diagnosis.target} for new rows")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._scorer, self._schema = _Scorer(estimate), schema_of(source)
        self._rows: Rows | None = None
        self._own_files = self._sources = [*estimate.experiment.problem.files.values()]
        self._choices: dict[str, Any] = {"learner": diagnosis.chosen.learner, "level": USUAL_LEVEL}
        self.learner, self.level = Choice("Learner", 16), Choice("Interval", 12)
        self.learner.offer(
            [(one.learner, one.learner) for one in diagnosis.learners if one.error], self._choices["learner"]
        )
        self.level.offer([(f"{one:.0%} interval", one) for one in LEVELS], USUAL_LEVEL)
        for name, choice in (("learner", self.learner), ("level", self.level)):
            choice.on_chosen(partial(self._choose, name))
        self._reading: dict[str, object] = {}
        self.dates = Choice("Order of dates", 12)
        orders = [("Dates: as the table", None), ("Day first", "day_first"), ("Month first", "month_first")]
        self.dates.offer(orders, None)
        self.dates.on_chosen(self._choose_order)
        self.table, self.fault = SheetView(), label(role=ALARM)
        self.said = label("Bring rows with the table's columns, or type one in.", MUTED)
        self.save_button = of_kind(button("Save the predictions…", self._save), "primary")
        self._job = LatestJob(self)
        self._job.finished.connect(self._show)
        self._job.refused.connect(self._show_refusal)
        self._lay_out()
        self.dates.setHidden("date" not in self._schema.types)
        self.level.setHidden(bool(source.class_names))
        self.save_button.setEnabled(False)

    def _lay_out(self) -> None:
        form, schema = QFormLayout(), self._schema
        self.fields: dict[str, QLineEdit] = {}
        for name, kind, labels in islice(
            zip(schema.names, schema.types, schema.categories, strict=True), MOST_TYPED
        ):
            box = QComboBox(editable=True) if labels else None
            line = (box.lineEdit() if box else None) or QLineEdit(
                placeholderText="2024-12-31" * (kind == "date")
            )
            if box and labels:
                box.addItems(["", *sorted(labels)[:MOST_LISTED]])
            (box or line).setAccessibleName(name)
            line.returnPressed.connect(self._take_typed)
            form.addRow(label(shortened(name, 20), wrap=False), box or line)
            self.fields[name] = line
        typing = holder(
            down(
                section("One row"),
                scrolling(holder(form)),
                button("Predict this row", self._take_typed),
                spacing=8,
            )
        )
        typing.setFixedWidth(length(300))
        bar = across(
            button("Open a file…", self._take_file),
            button("Paste cells", self._take_pasted),
            None,
            self.dates,
            self.learner,
            self.level,
        )
        results = down(
            bar,
            self.table,
            self.fault,
            self.said,
            across(None, self.save_button, button("Close", self.reject)),
            spacing=8,
        )
        self.setLayout(across(typing, results, margin=PAD, spacing=GAP + PAD))
        typing.setHidden(len(schema.names) > MOST_TYPED)
        self.resize(length(1060), length(560))

    @property
    def busy(self) -> bool:
        return self._job.busy

    def done(self, result: int) -> None:
        self._job.cancel()
        super().done(result)

    def _take_typed(self) -> None:
        """The first column keeps a row with nothing typed in it from being an empty line."""
        text = StringIO()
        csv.writer(text, delimiter="\t").writerows(
            [["typed row", *self.fields], ["1", *(line.text() for line in self.fields.values())]]
        )
        layout = {"separator": "tab", "header_row": 1}
        self._take(
            lambda schema, tally: parts_of_text(text.getvalue(), "The row", schema.read_with(layout), tally)
        )

    def _take_pasted(self) -> None:
        self._take(partial(parts_of_text, QGuiApplication.clipboard().text(), "The clipboard"))

    def _take_file(self) -> None:
        if path := file_dialogs.file_to_open(self, "Open a table of new rows", {"Tables": TABLE_ENDINGS}):
            self._take(partial(parts_of_file, path), str(path))

    def _take(self, rows: Rows, *files: str) -> None:
        self._rows = lambda schema, tally: rows(schema.read_with(self._reading), tally)
        self._sources = [*self._own_files, *files]
        self._preview()

    def _choose_order(self, order: str | None) -> None:
        self._reading = {"date_order": order} if order else {}
        self._preview()

    def _choose(self, name: str, value: object) -> None:
        self._choices[name] = value
        self._preview()

    def _preview(self) -> None:
        if self._rows:
            self.table.setEnabled(False)
            self._start(
                "Fitting the model, and those of other tables…",
                partial(self._scorer.preview, rows=self._rows, **self._choices),
            )

    def _save(self) -> None:
        path = file_dialogs.file_to_save(
            self, "Save the predictions", "predictions", {".csv": "CSV", ".xlsx": "Workbook"}
        )
        if path and self._rows:
            write, sources = (
                partial(self._scorer.save, rows=self._rows, path=path, **self._choices),
                self._sources,
            )

            def check_and_write() -> object:
                check_destination(path, *sources)
                return write()

            self._start("Scoring every row…", check_and_write)

    def _start(self, doing: str, work: Callable[[], object]) -> None:
        self.fault.clear()
        self.said.setText(doing)
        self.save_button.setEnabled(False)
        self._job.submit(work)

    def _show(self, found: tuple[Page | None, str]) -> None:
        if found[0]:
            self.table.show_page(found[0])
        self.table.setEnabled(True)
        self.said.setText(found[1] or "Hover over a heading for its meaning.")
        self.save_button.setEnabled(True)

    def _show_refusal(self, error: InputError) -> None:
        self.fault.setText(error.reason)
        self.said.clear()
        self.save_button.setEnabled(self.table.isEnabled())
