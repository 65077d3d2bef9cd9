"""The problem, and how many learning sets of what size are drawn from it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.losses.catalogue import suited_losses
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan
from bvdesk.gui.common.widgets import MUTED, Choice, button, clear, down, label
from bvdesk.gui.forms.editors import ChoiceEditor, NumberEditor
from bvdesk.gui.forms.form import Field, Row, with_folded
from bvdesk.gui.forms.table_rows import TableRow
from bvdesk.gui.panels.split_picture import SplitPicture
from bvdesk.learners.base import Trait
from bvdesk.problems.catalogue import PROBLEMS
from bvdesk.problems.tables import TableFile
from bvdesk.state.document import Document
from bvdesk.state.editing.defaults import new_problem
from bvdesk.tables.wording import counted

_RUN_FIELDS = (
    "learning_size",
    "learning_sets",
    "test_size",
    "precision",
    "seed",
    "variance_sources",
    "diversity",
    "title",
)


class ProblemPanel(QWidget):
    """Edits the problem, the sizes and the loss."""

    table_wanted = Signal()
    import_wanted = Signal()
    test_wanted = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.rows: list[Row] = []
        self._built_for: object = None
        self.kind = Choice("Problem")
        self.kind.on_chosen(self._choose_kind)
        self._kind_row = Row("Kind", self.kind, ("problem",), subject="Problem")
        self._about = label(role=MUTED)
        self._fields = down(spacing=2)
        self.picture = SplitPicture()
        self._table_rows: list[TableRow] = []
        self.setLayout(
            down(label("Problem", bold=True), self._kind_row, self._about, self._fields, spacing=3)
        )

    def refresh(self) -> None:
        problem = self.document.experiment.problem
        kinds = PROBLEMS | {problem.kind: type(problem)}
        self.kind.offer(
            [(cls.title + "…" * (cls is TableFile), kind) for kind, cls in kinds.items()], problem.kind
        )
        self._about.setText(problem.describe() if problem.table_path else problem.summary)
        shape = self.document.shape
        losses = suited_losses(bool(shape.classes), shape.lowest_target)
        structure = problem.kind, losses
        if structure != self._built_for:
            self._built_for = structure
            self._build(losses)
        for row in self.rows:
            row.refresh()
        experiment = self.document.experiment
        loss = next((one for one in losses if one.name == experiment.loss), losses[0])
        has_ensemble = any(learner.has(Trait.ENSEMBLE) for learner in experiment.learners)
        self._diversity.setVisible(experiment.diversity or (has_ensemble and loss.is_quadratic))
        for size in self._sizes:
            size.setVisible(not problem.is_at_full_size)

    def show_plan(self, plan: Plan) -> None:
        """What only the data can tell: the default N and, for a table, how it was understood."""
        source = plan.sources[0]
        for row in self._table_rows:
            row.show_options()
        if source.row_count:
            task = f"{source.shape.classes} classes" if source.class_names else "regression"
            self._about.setText(
                f"{source.problem.describe()}: {source.row_count:,} rows, "
                f"{counted(len(source.input_names), 'input')}. Target: {source.target_name} ({task})."
            )
        if self.document.experiment.learning_size is None:
            self._size.show_default(source.shape.learning_size)

    def _build(self, losses: list[Loss]) -> None:
        clear(self._fields)
        self.picture = SplitPicture()
        problem = self.document.experiment.problem
        is_file = problem.table_path is not None
        fields = {
            name: Field(self.document, ("problem", name), declared)
            for name, declared in problem.parameters().items()
            if not is_file or name in ("split", "protocol")  # the import dialog has the rest
            if declared.item_type != "list"  # points are drawn on the plot
        }
        for name, field in fields.items():
            if isinstance(field.editor, ChoiceEditor):
                field.apply = partial(self._choose_option, name)
        run_fields = {
            name: Field(self.document, (name,), Experiment.parameters()[name])
            for name in (*_RUN_FIELDS, *(["loss"] if len(losses) > 1 else []))
        }
        self._diversity = run_fields["diversity"]
        self._sizes = run_fields["learning_size"], run_fields["test_size"]
        size = run_fields["learning_size"].editor
        assert isinstance(size, NumberEditor)
        self._size = size
        if len(losses) > 1 and isinstance(loss := run_fields["loss"].editor, ChoiceEditor):
            loss.entries = [(one.title, one.name if one is not losses[0] else None) for one in losses]
        keys = ("group", "time", "weight", "test") if is_file else ()
        self._table_rows = [TableRow(self.document, key, self.test_wanted.emit) for key in keys]
        self.rows = [self._kind_row, *self._table_rows, *fields.values(), *run_fields.values()]
        if is_file:
            self._fields.addWidget(
                button("Target and columns…", self.import_wanted.emit, "How the file is read.")
            )
        for widget in with_folded([*self._table_rows, *fields.values(), *run_fields.values()]):
            if widget is run_fields["learning_size"]:
                self._fields.addWidget(self.picture)
            self._fields.addWidget(widget)

    def _choose_kind(self, kind: str) -> None:
        experiment = self.document.experiment
        if kind == "table":
            self.refresh()
            self.table_wanted.emit()
        elif kind != experiment.problem.kind:
            self.document.set_problem(new_problem(kind))

    def _choose_option(self, name: str, value: object) -> None:
        """Another sample or estimand may need other learners."""
        self.document.set_problem(self.document.experiment.problem.changed(**{name: value}))
