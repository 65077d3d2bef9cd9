"""The problem, and how many learning sets of what size are drawn from it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.losses.catalogue import suited_losses
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan
from bvdesk.gui.common.widgets import MUTED, Choice, clear, down, label, of_kind, section, tooltip
from bvdesk.gui.forms.editors import ChoiceEditor, NumberEditor
from bvdesk.gui.forms.form import ROW_GAP, Field, Folded, Row
from bvdesk.gui.forms.table_rows import TableRow
from bvdesk.gui.panels.split_picture import SplitPicture
from bvdesk.gui.panels.table_panel import TablePanel
from bvdesk.learners.base import Trait
from bvdesk.problems.catalogue import PROBLEMS
from bvdesk.problems.generated.base import Generated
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
MOST_IN_SIGHT = 3  # of a problem's own settings


class ProblemPanel(QWidget):
    """Edits the problem, the sizes and the loss."""

    table_wanted = Signal()
    import_wanted = Signal()
    test_wanted = Signal()

    def __init__(self, document: Document, offers_kinds: bool) -> None:
        """Unless it `offers_kinds`, a table can be replaced only by opening another."""
        super().__init__()
        self.document, self._offers_kinds = document, offers_kinds
        self.rows: list[Row] = []
        self._built_for: object = None
        self.kind = of_kind(Choice("Problem"), "wide")
        self.kind.on_chosen(self._choose_kind)
        self._kind_row = Row("", self.kind, ("problem",), subject="Problem")
        self._heading, self._about = section("Problem"), label(role=MUTED)
        self.table = TablePanel(document)
        self.table.columns_wanted.connect(self.import_wanted)
        self._fields = down(spacing=ROW_GAP)
        self.picture = SplitPicture()
        self._table_rows: list[TableRow] = []
        self.setLayout(
            down(self._heading, self._kind_row, self._about, self.table, self._fields, spacing=ROW_GAP)
        )

    def refresh(self) -> None:
        problem = self.document.experiment.problem
        kinds = PROBLEMS | {problem.kind: type(problem)}
        self.kind.offer(
            [(cls.title + "…" * (cls is TableFile), kind) for kind, cls in kinds.items()], problem.kind
        )
        is_file = problem.table_path is not None
        self.kind.setToolTip(tooltip(problem.summary))
        self._heading.setText("Table" if is_file and not self._offers_kinds else "Problem")
        self._kind_row.setVisible(self._offers_kinds or not is_file)
        self._about.setVisible(not is_file and not isinstance(problem, Generated))
        self.table.setVisible(is_file)
        self.table.refresh()
        shape = self.document.shape
        losses = suited_losses(bool(shape.classes), shape.lowest_target)
        structure = problem.kind, losses
        if structure != self._built_for:
            self._built_for = structure
            self._build(losses)
        for row in self.rows:
            row.refresh()
            if row.path[:1] == ("problem",) and isinstance(row, Field) and not is_file:
                row.setHidden(row.path[1] in problem.idle_keys)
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
        self.table.show_plan(plan)
        if source.row_count:
            task = f"{source.shape.classes} classes" if source.class_names else "regression"
            self._about.setText(
                f"{source.row_count:,} rows, "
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
            if not is_file or name in ("split", "protocol", "scale")  # "See the columns" has the rest
            if declared.item_type != "list" or declared.optional  # a curve's points are drawn on the plot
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
        rows = [*self._table_rows, *fields.values(), *run_fields.values()]
        self.rows = [self._kind_row, *self.table.rows, *rows]
        usual = [
            one
            for name, one in fields.items()
            if not (is_file or one.declared.advanced or name == "protocol")
        ]
        usual = [*usual[:MOST_IN_SIGHT], *[run_fields["learning_size"]] * (not is_file)]
        for widget in (*usual, Folded([self.picture, *(one for one in rows if one not in usual)])):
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
