"""The editor's form for one question and its key."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QLineEdit, QPlainTextEdit

from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.gui.common.widgets import Choice, across, button
from bvdesk.lessons.questions import OwnResult, spelling
from bvdesk.lessons.typed_numbers import typed_number
from bvdesk.parameters import ABSENT, show_value

_KINDS = (("A choice", "choice"), ("A number", "number"), ("Free text", "text"))
_KEYS = {
    "choice": (
        ("One of the choices", "fixed"),
        ("Own run: the least", "least"),
        ("Own run: the most", "most"),
    ),
    "number": (("A fixed number", "fixed"), ("Own run: a term", "term")),
    "text": (("A model answer", "fixed"),),
}


def text_box(text: str, lines: int, hint: str = "") -> QPlainTextEdit:
    box = QPlainTextEdit(text, tabChangesFocus=True, placeholderText=hint)
    box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 12)
    return box


def lines_of(box: QPlainTextEdit) -> list[str]:
    return [line.strip() for line in box.toPlainText().splitlines() if line.strip()]


def _number_or_text(text: str) -> float | str | None:
    """What is no number stays text, for the lesson's own check to name."""
    try:
        number = typed_number(text)
    except InputError:
        return text.strip() or None
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


class QuestionForm(QFrame):
    """Edits `data`, a question's keys as a lesson file has them, in place."""

    edited = Signal()
    removed = Signal()

    def __init__(self, data: dict[str, Any], experiment: Experiment | None) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.data, self._experiment = data, experiment
        key = data.get("answer")
        own = key if isinstance(key, dict) else {}
        source = next(
            (name for name in ("term", "least", "most") if name in own), key is not None and "fixed"
        )
        is_number = data.get("number") or not isinstance(key, str | None)
        # What each list has selected.
        self._chosen: dict[str, Any] = {name: own.get(name) for name in OwnResult.model_fields} | {
            "kind": "choice" if "choices" in data else "number" if is_number else "text",
            "source": source or None,
            "term": own.get(source or "", "error"),
            "right": show_value(key).strip() if source == "fixed" else None,
        }
        self.name = QLineEdit(data["id"], maxLength=40)
        self.text = text_box(data["text"], 3)
        self.choices = text_box("\n".join(data.get("choices", ())), 4, "One on each line")
        self.why = text_box(data.get("why", ""), 3, "Shown once it is answered, and left out of the handout")
        whys = "\n".join(" ".join(one.split()) for one in data.get("whys", ()))
        self.whys = text_box(whys, 4, "One line for each choice, in their order; a line may be empty")
        self.fixed = QLineEdit(str(key) if source == "fixed" and "choices" not in data else "")
        self.tolerance = QLineEdit(str(data.get("tolerance", "")), placeholderText="None")
        self.predict = QCheckBox("Cover the results until it is answered")
        self.predict.setChecked(data.get("predict", False))
        self.lists = {
            name: Choice(title)
            for name, title in (
                *(("kind", "Asks for"), ("source", "Key"), ("right", "Right choice"), ("term", "Term")),
                *(("learner", "Learner"), ("sweep_value", "Sweep value"), ("across_value", "Second value")),
            )
        }
        self._form = QFormLayout(self)
        self._lay_out()
        self._show_rows()

    def _lay_out(self) -> None:
        form = self._form
        form.addRow("Name", across(self.name, button("Remove", self.removed.emit)))
        form.addRow("Question", self.text)
        for name, box in self.lists.items():
            form.addRow(box.accessibleName(), box)
            box.on_chosen(lambda value, name=name: self._choose(name, value))
            if name == "kind":
                form.addRow("Choices", self.choices)
        form.addRow("Answer", self.fixed)
        form.addRow("Tolerance ±", self.tolerance)
        form.addRow("Why", self.why)
        form.addRow("For each choice", self.whys)
        form.addRow("Predict", self.predict)
        for field in (self.name, self.text, self.choices, self.fixed, self.tolerance, self.why, self.whys):
            field.textChanged.connect(self._on_edit)
        self.predict.toggled.connect(self._on_edit)

    def _choose(self, name: str, value: object) -> None:
        self._chosen[name] = value
        if self._chosen["source"] not in [source for _, source in _KEYS[self._chosen["kind"]]]:
            self._chosen["source"] = None
        self._on_edit()

    def _on_edit(self) -> None:
        kind, is_keyed = self._chosen["kind"], self._chosen["source"] is not None
        data = {
            "id": self.name.text().strip(),
            "text": self.text.toPlainText(),
            "choices": lines_of(self.choices) or ["", ""] if kind == "choice" else None,
            "number": kind == "number" or None,
            "answer": self._key(),
            "tolerance": _number_or_text(self.tolerance.text()) if kind == "number" and is_keyed else None,
            "why": self.why.toPlainText() or None,
            "whys": self._whys() if kind == "choice" else None,
            "predict": self.predict.isChecked() or None,
        }
        self.data.clear()
        self.data.update({name: value for name, value in data.items() if value is not None})
        self._show_rows()
        self.edited.emit()

    def _whys(self) -> list[str] | None:
        lines = [line.strip() for line in self.whys.toPlainText().rstrip().splitlines()]
        return lines + [""] * (len(lines_of(self.choices)) - len(lines)) if lines else None

    def _key(self) -> object:
        chosen, kind, source = self._chosen, self._chosen["kind"], self._chosen["source"]
        if source is None:
            return None
        if source != "fixed":
            where = ("learner", "sweep_value", "across_value")
            return {name: chosen[name] for name in where if chosen[name] is not None} | {
                source: chosen["term"]
            }
        if kind == "choice":
            return chosen["right"] or ""
        return _number_or_text(self.fixed.text()) if kind == "number" else self.fixed.text()

    def _show_rows(self) -> None:
        chosen, experiment = self._chosen, self._experiment
        sweep, names = (experiment.sweep, experiment.learner_names()) if experiment else (None, [])
        kind, source = chosen["kind"], chosen["source"]
        is_own = source not in (None, "fixed")
        unset = ("As the choices name it" if kind == "choice" else "Not given", None)
        entries: dict[str, Sequence[tuple[str, object]]] = {
            "kind": _KINDS,
            "source": [("None: listed for reading", None), *_KEYS[kind][: None if experiment else 1]],
            "right": [(one, one) for one in lines_of(self.choices) if (kind, source) == ("choice", "fixed")],
            "term": [(title, term) for term, title in TERM_TITLES.items() if is_own],
            "learner": [unset, *((name, name) for name in names)] * (is_own and len(names) > 1),
        }
        for name, swept in (("sweep_value", sweep), ("across_value", sweep and sweep.across)):
            values = (
                [ABSENT if value is None else value for value in swept.values] if swept and is_own else []
            )
            entries[name] = [unset, *((show_value(value), value) for value in values)] * bool(values)
            chosen[name] = next(
                (
                    one
                    for one in values
                    if chosen[name] is not None and spelling(one) == spelling(chosen[name])
                ),
                chosen[name],
            )
        for name, box in self.lists.items():
            box.offer(entries[name], chosen[name])
            self._form.setRowVisible(box, bool(entries[name]))
        for field in (self.choices, self.whys):
            self._form.setRowVisible(field, kind == "choice")
        self._form.setRowVisible(self.fixed, kind != "choice" and source == "fixed")
        self._form.setRowVisible(self.tolerance, kind == "number" and source is not None)
