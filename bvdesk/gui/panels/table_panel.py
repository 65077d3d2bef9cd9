"""A table's two questions: what is predicted, and what a new case is."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bvdesk.engine.plan import Plan
from bvdesk.gui.common.theme import GAP
from bvdesk.gui.common.widgets import (
    MUTED,
    Choice,
    ShortLine,
    across,
    down,
    holder,
    label,
    link,
    of_kind,
    section,
)
from bvdesk.gui.forms.form import ROW_GAP, Field, Row
from bvdesk.problems.tables import TableFile
from bvdesk.state.document import Document
from bvdesk.state.editing.table_questions import new_cases, with_target
from bvdesk.tables.wording import counted


class TablePanel(QWidget):
    """Its lists fill once the table has been read."""

    columns_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._name, self._size, self._chosen = ShortLine(bold=True), label(role=MUTED), label(role=MUTED)
        self.target, self.new_case = (
            of_kind(Choice("Predict"), "wide"),
            of_kind(Choice("A new case is"), "wide"),
        )
        self.target.on_chosen(self._choose_target)
        self.new_case.on_chosen(self._choose_case)
        self.rows = [
            Row("", self.target, ("problem", "target"), "The column to predict.", "Target"),
            Row("", self.new_case, ("problem", "split"), "It decides how the rows are split.", "Split"),
        ]
        columns = link(
            "See the columns", self.columns_wanted.emit, "How the file is read, and each column's role."
        )
        layout = down(down(self._name, self._size, across(columns, None), spacing=2), spacing=ROW_GAP)
        for title, row in zip(("Predict", "A new case is"), self.rows, strict=True):
            layout.addSpacing(GAP)
            layout.addWidget(section(title))
            layout.addWidget(row)
        layout.addWidget(self._chosen)
        self.positive, declared = Choice("Class to find"), TableFile.parameters()
        self.positive.on_chosen(
            lambda name: document.amend_table({"positive": name} | ({} if name else {"miss_cost": None}))
        )
        self.cost = Field(document, ("problem", "miss_cost"), declared["miss_cost"])
        self.rows += [
            Row("Class to find", self.positive, ("problem", "positive"), declared["positive"].help),
            self.cost,
        ]
        self._deciding = holder(down(*self.rows[2:], spacing=ROW_GAP))
        layout.insertWidget(layout.indexOf(self.rows[0]) + 1, self._deciding)
        self._deciding.hide()
        self.setLayout(layout)

    def refresh(self) -> None:
        problem = self._document.experiment.problem
        self._name.setText(problem.describe())
        if isinstance(problem, TableFile):
            self.cost.refresh()
        if isinstance(problem, TableFile) and (table := problem.known_table(self._document.tables)):
            shown = problem.target if problem.target in table.names else self.target.currentText()
            self.target.offer([(name, name) for name in table.names], shown)

    def show_plan(self, plan: Plan) -> None:
        source, problem = plan.sources[0], self._document.experiment.problem
        if not (isinstance(problem, TableFile) and source.table):
            return
        classes = f", {source.shape.classes} classes" * bool(source.class_names)
        self._size.setText(
            f"{counted(source.row_count, 'row')}, {counted(len(source.input_names), 'input')}{classes}"
        )
        self.target.offer([(name, name) for name in source.table.names], source.target_name)
        names, sought = source.class_names, source.sought
        self._deciding.setVisible(bool(names))
        self.positive.offer(
            [("none", None)] * (problem.positive is not None or not sought)
            + [(name, name) for name in names],
            sought and names[sought.positive],
        )
        self.cost.setVisible(bool(sought) or len(names) == 2)
        cases = new_cases(problem, source)
        self.new_case.offer(list(cases.items()), {})
        self._chosen.setText(source.verdict.sentence)
        self._chosen.setVisible(bool(source.verdict.sentence))

    def _choose_target(self, name: str) -> None:
        problem = self._document.experiment.problem
        if isinstance(problem, TableFile):
            self.rows[0].attempt(lambda: self._document.set_problem(with_target(problem, name)))

    def _choose_case(self, keys: Mapping[str, object]) -> None:
        if keys:
            self.rows[1].attempt(lambda: self._document.amend_table(keys))
