"""The rows of a scikit-learn learner: a searchable list of estimators, and the parameters that are set."""

import json
import tomllib
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter

from bvdesk.errors import FieldPath, InvalidValue
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import Choice, link
from bvdesk.gui.forms.editors import TextEditor
from bvdesk.gui.forms.form import Field, Row
from bvdesk.learners.scikit.estimators import ScikitLearn
from bvdesk.parameters import Parameter, spelt
from bvdesk.state.document import Document
from bvdesk.state.editing.dependent_edits import value_at
from bvdesk.state.editing.typed_values import read_value, read_values, written_list


def estimator_rows(document: Document, path: FieldPath) -> list[Row]:
    learner: ScikitLearn = value_at(document.experiment, path)
    arguments = [_argument_field(document, path, learner, name) for name in learner.params]
    return [EstimatorRow(document, path), *arguments, NewArgumentRow(document, path)]


def _searchable(name: str, placeholder: str) -> Choice:
    choice = Choice(name)
    choice.setEditable(True)
    choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
    completer, line = choice.completer(), choice.lineEdit()
    assert completer is not None and line is not None
    completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
    completer.setFilterMode(Qt.MatchFlag.MatchContains)
    line.setPlaceholderText(placeholder)
    return choice


def _estimators(has_classes: bool) -> dict[str, str]:
    from bvdesk.learners.scikit.catalogue import estimator_paths

    return dict(sorted((path.rpartition(".")[2], path) for path in estimator_paths(has_classes)))


def _defaults(learner: ScikitLearn) -> dict[str, Any]:
    from bvdesk.learners.scikit.catalogue import default_params

    return {} if learner.foreign_import() else default_params(learner.estimator)


class _SearchRow(Row):
    """A row with a searchable list.

    Its list comes from scikit-learn, which is imported off the GUI thread. Any other text may be typed.
    """

    def __init__(
        self, document: Document, owner: FieldPath, key: str, title: str, help: str, hint: str
    ) -> None:
        self.choice = _searchable(title, hint)
        super().__init__(title, self.choice, (*owner, key), help)
        self.document, self.owner = document, owner
        self.listed: dict[str, Any] = {}
        self.job = LatestJob(self)
        self.job.finished.connect(self._list)
        self.choice.textActivated.connect(self._take)
        line = self.choice.lineEdit()
        assert line is not None
        line.returnPressed.connect(lambda: self._take(line.text()))

    @property
    def learner(self) -> ScikitLearn:
        learner: ScikitLearn = value_at(self.document.experiment, self.owner)
        return learner

    def _list(self, listed: dict[str, Any]) -> None:
        text, self.listed = self.choice.currentText(), listed
        self.choice.offer([(name, name) for name in listed], ...)
        self.choice.setEditText(text)

    def _take(self, text: str) -> None:
        if text.strip() and not self.isHidden():
            self.attempt(lambda: self.use(text.strip()))

    def use(self, text: str) -> None:
        raise NotImplementedError


class EstimatorRow(_SearchRow):
    """Chooses the estimator's import path."""

    def __init__(self, document: Document, owner: FieldPath) -> None:
        help = "Type to search scikit-learn's estimators, or give another package's by its import path."
        super().__init__(document, owner, "estimator", "Estimator", help, "search, or an import path")
        self.job.submit(partial(_estimators, bool(document.shape.classes)))

    def use(self, text: str) -> None:
        path = self.listed.get(text, text)
        if self.learner.estimator not in (path, self.learner.estimator.rpartition(".")[0] + "." + path):
            self.document.edit(self.owner, self.learner.changed(estimator=path, params={}))

    def refresh(self) -> None:
        super().refresh()
        learner = self.learner
        self.choice.setEditText(learner.foreign_import() or learner.estimator.rpartition(".")[2])


class NewArgumentRow(_SearchRow):
    """Adds one of the estimator's parameters to the panel."""

    def __init__(self, document: Document, owner: FieldPath) -> None:
        help = "Adds a field for one of the estimator's parameters, to edit or to sweep."
        super().__init__(document, owner, "params", "Add parameter", help, "choose or type")
        self._listed_for = ""

    def use(self, text: str) -> None:
        if text not in self.learner.params:
            self.document.edit((*self.path, text), self.listed.get(text))

    def refresh(self) -> None:
        super().refresh()
        if self.learner.estimator != self._listed_for:
            self._listed_for = self.learner.estimator
            self.job.submit(partial(_defaults, self.learner))


class _AnyValueEditor(TextEditor):
    """A line of text for a parameter of any type.

    scikit-learn tells the count 1 from the share 1.0, so the text decides the type.
    """

    def _read(self, text: str) -> object:
        if text.startswith("{"):
            try:
                return tomllib.loads(f"value = {text}")["value"]
            except ValueError:
                raise InvalidValue("must be written like {yes = 5, no = 1}.") from None
        return (
            read_values(text.strip("[]()"))
            if "," in text or text.startswith(("[", "("))
            else read_value(text)
        )

    def _written(self, value: Any) -> str:
        if isinstance(value, dict):
            pairs = (
                f"{json.dumps(key, ensure_ascii=False)} = {json.dumps(spelt(item))}"
                for key, item in value.items()
            )
            return f"{{{', '.join(pairs)}}}"
        return (
            f"[{written_list(value)}]"
            if isinstance(value, list | tuple)
            else str(value).replace("True", "true").replace("False", "false")
        )


def _argument_field(document: Document, owner: FieldPath, learner: ScikitLearn, name: str) -> Field:
    declared = learner.declaration(f"params.{name}") or Parameter(name, "")
    declared = replace(declared, absent="none", type=declared.type if declared.type != "text" else "number")
    field = Field(document, (*owner, "params", name), declared, editor=_AnyValueEditor(declared))
    remove = link("×", partial(_remove_argument, field, name))
    remove.setToolTip("Back to its default")
    remove.setAccessibleName(f"Reset {name}")
    field.line.addWidget(remove)
    return field


def _remove_argument(field: Field, name: str) -> None:
    path = field.path[:-1]
    params = {key: value for key, value in value_at(field.document.experiment, path).items() if key != name}
    field.attempt(lambda: field.document.edit(path, params))
