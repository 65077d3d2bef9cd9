"""The list of learners, and the settings of the one that is selected."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QMenu, QWidget

from bvdesk.errors import FieldPath
from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.widgets import (
    Choice,
    across,
    clear,
    down,
    of_kind,
    section,
    tooltip,
)
from bvdesk.gui.forms.estimator_rows import estimator_rows
from bvdesk.gui.forms.form import ROW_GAP, Field, Folded, Row, with_folded
from bvdesk.learners.base import OF_WHOLE_LEARNER, Learner
from bvdesk.learners.catalogue import LEARNERS
from bvdesk.learners.selection.select import Select, as_selection
from bvdesk.learning_set import Shape
from bvdesk.state.document import Document
from bvdesk.state.editing.defaults import new_learner, suited_kinds, with_kind
from bvdesk.state.editing.dependent_edits import value_at
from bvdesk.state.editing.sweeps import parameter_names, starting_values

LISTED_AT_ONCE = 7
MOST_UNFOLDED = 4  # learners on a table; the settings of more are seldom wanted


class LearnerPanel(QWidget):
    """Adds, removes and edits the experiment's learners."""

    selected = Signal(int)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.index = 0
        self.rows: list[Row] = []
        self._built_for: object = None
        self._folded: Folded | None = None
        self.list = QListWidget()
        self.list.setAccessibleName("Learners")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._on_row)
        self.add_menu = QMenu(self, toolTipsVisible=True)
        self.add_menu.aboutToShow.connect(self._fill_add_menu)
        self.add_menu.triggered.connect(lambda action: self.add(action.data()))
        add = IconButton("add", "Add a learner", self.add_menu, "link")
        menu = QMenu(self)
        menu.addAction("Copy this learner", self._copy)
        self.remove_action = menu.addAction("Remove this learner", self._remove)
        self._list_row = Row("", self.list, ("learners",), subject="Learners")
        self._fields = down(spacing=ROW_GAP)
        heading = across(
            section("Learners"), None, IconButton("more", "Copy or remove the learner", menu, "bare")
        )
        self.setLayout(down(heading, self._list_row, self._fields, across(add, None), spacing=ROW_GAP))

    @property
    def _shape(self) -> Shape:
        return self.document.shape

    def select(self, index: int) -> None:
        if index != self.index:
            self.index = index
            self.refresh()

    def refresh(self) -> None:
        experiment = self.document.experiment
        names = experiment.learner_names()
        self.index = min(self.index, len(names) - 1)
        with QSignalBlocker(self.list):
            if names != [self.list.item(row).text() for row in range(self.list.count())]:
                self.list.clear()
                self.list.addItems(names)
                self.list.setFixedHeight(min(len(names), LISTED_AT_ONCE) * self.list.sizeHintForRow(0) + 2)
            self.list.setCurrentRow(self.index)
        self.remove_action.setEnabled(len(names) > 1)
        self.list.setVisible(len(names) > 1)
        parts = experiment.learners[self.index].parts()
        structure = (
            self.index,
            self._shape,
            self.document.is_at_full_size,
            len(names) > MOST_UNFOLDED,
            [(part.kind, sorted(getattr(part, "params", ()))) for part in parts],
        )
        if structure != self._built_for:
            self._built_for = structure
            had_focus = (
                (focus := self.window().focusWidget()) and self.isAncestorOf(focus) and focus is not self.list
            )
            was_open = self._folded is not None and not self._folded.content.isHidden()
            self._folded = None
            clear(self._fields)
            self.rows = [self._list_row]
            widgets = self._widgets(("learners", self.index))
            if self.document.is_at_full_size and len(names) > MOST_UNFOLDED:
                self._folded = Folded(widgets, ("Its settings", "Hide its settings"))
                self._folded.set_open(was_open)
                widgets = [self._folded]
            for widget in widgets:
                self._fields.addWidget(widget)
            if had_focus and self.rows[1].isVisibleTo(self):
                self.rows[1].title.buddy().setFocus()
        for row in self.rows:
            row.refresh()

    def _widgets(self, path: FieldPath) -> list[QWidget]:
        learner: Learner = value_at(self.document.experiment, path)
        is_base = path[-1] == "base"
        kind = of_kind(Choice("Base learner" if is_base else "Learner"), "" if is_base else "wide")
        kinds = dict.fromkeys([*suited_kinds(self._shape), learner.kind])
        entries = [(LEARNERS.get(one, type(learner)).title, one) for one in kinds]
        kind.offer(entries, learner.kind)
        kind_row = Row("Of" * is_base, kind, path, learner.summary, subject="Learner")

        def choose(chosen: str) -> None:
            if not kind_row.attempt(partial(self._change_kind, path, chosen)):
                kind.offer(entries, learner.kind)

        kind.on_chosen(choose)
        own = estimator_rows(self.document, path) if "params" in learner.parameters() else []
        fields = [
            self._field(path, learner, name)
            for name, declared in sorted(learner.parameters().items(), key=lambda item: item[0] == "name")
            if declared.type not in ("settings", "mapping")
            and name != "estimator"
            and not (is_base and name in OF_WHOLE_LEARNER)
            and (name != "max_rows" or self.document.is_at_full_size)
        ]
        self.rows += [kind_row, *own, *fields]
        widgets: list[QWidget] = [kind_row, *own, *with_folded(fields)]
        if "base" in learner.parameters():
            widgets += self._widgets((*path, "base"))
        return widgets

    def _field(self, path: FieldPath, learner: Learner, name: str) -> Field:
        declared = learner.parameters()[name]
        select = as_selection(learner)
        if select is None or name != "parameter":
            return Field(self.document, (*path, name), declared)
        known = [own for part in select.base.parts() for own in parameter_names(part)]
        words = tuple(dict.fromkeys([*known, select.parameter]))
        field = Field(self.document, (*path, name), replace(declared, type="choice", words=words))
        field.apply = partial(self._choose_selected_parameter, path)
        return field

    def _choose_selected_parameter(self, path: FieldPath, name: object) -> None:
        select: Select = value_at(self.document.experiment, path)
        located = select.base.locate(str(name))
        if located and name != select.parameter:
            self.document.edit(
                path, select.changed(parameter=name, values=starting_values(located[1], None), prior=None)
            )

    def _change_kind(self, path: FieldPath, kind: str) -> None:
        learner = self.document.experiment.learners[self.index]
        self.document.edit(path[:2], with_kind(learner, path[2:], kind, self._shape))

    def _fill_add_menu(self) -> None:
        self.add_menu.clear()
        for kind in suited_kinds(self._shape):
            action = self.add_menu.addAction(LEARNERS[kind].title)
            action.setData(kind)
            action.setToolTip(tooltip(LEARNERS[kind].summary))

    def add(self, kind: str) -> None:
        self.append(new_learner(kind, self._shape))

    def append(self, learner: Learner) -> None:
        self._list_row.attempt(lambda: self.document.add_learner(learner))
        self.list.setCurrentRow(self.list.count() - 1)

    def _copy(self) -> None:
        self.append(self.document.experiment.learners[self.index])

    def _remove(self) -> None:
        learners = self.document.experiment.learners
        self._list_row.attempt(
            lambda: self.document.edit(("learners",), learners[: self.index] + learners[self.index + 1 :])
        )
        self.selected.emit(self.index)

    def _on_row(self, row: int) -> None:
        if row >= 0:
            self.select(row)
            self.selected.emit(row)
