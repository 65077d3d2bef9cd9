"""The import dialog's fields: how the file is read, and what is predicted."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QGroupBox, QHBoxLayout, QLineEdit, QSpinBox, QWidget

from bvdesk.files import shown_name
from bvdesk.gui.common import file_dialogs
from bvdesk.tables.design import options_for
from bvdesk.tables.preview import Preview
from bvdesk.tables.reading import STATISTICAL_ENDINGS, TABLE_ENDINGS, WORKBOOK_ENDINGS
from bvdesk.tables.settings import (
    DECIMAL_MARKS,
    EVERY_COLUMN,
    SEPARATORS,
    TableChoices,
    markers_by_column,
    simplest_markers,
    typed_markers,
)

_ENCODINGS = {
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    "Western": "windows-1252",
    "Western (Mac)": "mac_roman",
    "Western (DOS)": "cp850",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Chinese, simplified": "gb18030",
    "Chinese, traditional": "cp950",
}
_FIXED_OPTIONS: dict[str, Mapping[str, object]] = {
    "encoding": _ENCODINGS,
    "separator": SEPARATORS,
    "decimal": DECIMAL_MARKS,
    "date_order": {"day first": "day_first", "month first": "month_first", "year first": "year_first"},
    "task": {"regression": "regression", "classification": "classification"},
}
_DESIGN = ("group", "time", "weight")
_ANOTHER_FILE = "?"  # no chosen file has this path, which is not absolute
_AUTOMATIC_HEADER = -1


class OptionBox(QComboBox):
    """A list whose first item leaves the choice to the program, and says what that came to."""

    def __init__(self, unset: str = "Automatic") -> None:
        super().__init__()
        self._unset = unset
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(17)

    def offer(self, options: Mapping[str, object], chosen: object, outcome: object = None) -> None:
        titles = {value: title for title, value in options.items()}
        said = "" if outcome is None or chosen is not None else f" ({titles.get(outcome, outcome)})"
        items = {None: f"Automatic{said}" if said else self._unset, **titles}
        items.setdefault(chosen, " and ".join(map(str, chosen)) if isinstance(chosen, tuple) else str(chosen))
        with QSignalBlocker(self):
            # Refilling would close a list that the user has open.
            if [self.itemData(index) for index in range(self.count())] != list(items):
                self.clear()
                for value, title in items.items():
                    self.addItem(title, value)
            self.setItemText(0, items[None])
            self.setCurrentIndex(list(items).index(chosen))


class ImportForm(QWidget):
    """The fields for a table's `TableChoices`."""

    edited = Signal(str, object)  # a choice's name and its new value

    def __init__(self, choices: TableChoices, ending: str) -> None:
        super().__init__()
        self._always_shown = ["encoding"] * (ending in STATISTICAL_ENDINGS)
        self.boxes = {name: OptionBox() for name in ("sheet", "target", *_FIXED_OPTIONS)}
        self.boxes |= {name: OptionBox("None") for name in (*_DESIGN, "test")}
        for name, box in self.boxes.items():
            box.setObjectName(name)
            box.offer(_FIXED_OPTIONS.get(name, {}), getattr(choices, name))
            box.currentIndexChanged.connect(self._box_changed)

        self.header_row = QSpinBox()
        self.header_row.setRange(_AUTOMATIC_HEADER, int(choices.parameters()["header_row"].high or 0))
        self.header_row.setSpecialValueText("Automatic")
        self.header_row.setValue(_AUTOMATIC_HEADER if choices.header_row is None else choices.header_row)
        self.header_row.valueChanged.connect(self._header_changed)
        self.missing = QLineEdit()
        self.show_missing(choices)
        self._show_test(choices.test)
        self.missing.setPlaceholderText("such as NA; -999; Glucose=0")
        self.missing.textEdited.connect(self._missing_changed)

        reading, predicting = QGroupBox("Reading"), QGroupBox("Predicting")
        self._reading = _fill(
            reading,
            [
                ("&Sheet", "sheet", self.boxes["sheet"]),
                ("&Encoding", "encoding", self.boxes["encoding"]),
                ("Se&parator", "separator", self.boxes["separator"]),
                ("&Decimal mark", "decimal", self.boxes["decimal"]),
                ("D&ate order", "date_order", self.boxes["date_order"]),
                ("&Header row", "header_row", self.header_row),
                ("&Missing markers", "missing", self.missing),
            ],
        )
        _fill(
            predicting,
            [
                (title, name, self.boxes[name])
                for name, title in (
                    ("target", "&Target"),
                    ("task", "Tas&k"),
                    ("group", "&Group"),
                    ("time", "Time"),
                    ("weight", "Weight"),
                    ("test", "Test ta&ble"),
                )
            ],
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(reading)
        layout.addWidget(predicting)
        is_workbook = ending in WORKBOOK_ENDINGS
        self._show_only(["sheet", "header_row"] if is_workbook else ["encoding", "separator", "header_row"])

    def show_preview(self, preview: Preview) -> None:
        table = preview.table
        options = {
            **_FIXED_OPTIONS,
            "sheet": {name: name for name in table.sheets},
            "target": {name: name for name in table.names},
            **{
                key: {name: name for name in options_for(key, table, preview.task == "classification")}
                for key in _DESIGN
            },
        }
        target = table.names[preview.roles.target] if preview.roles else None
        outcomes = {**table.understood, "target": target, "task": preview.task}
        if preview.roles and "group" in preview.roles.design:
            outcomes["group"] = table.names[preview.roles.design["group"]]
        for name, offered in options.items():
            self.boxes[name].offer(offered, getattr(preview.choices, name), outcomes.get(name))
        if preview.choices.header_row is None:
            line = table.understood.get("header_row")
            self.header_row.setSpecialValueText(f"Automatic ({f'line {line}' if line else 'none'})")
        self._show_only(table.understood)

    def show_missing(self, choices: TableChoices) -> None:
        self.missing.setText(
            "; ".join(
                f"{name}={marker}" if name != EVERY_COLUMN else str(marker)
                for name, markers in markers_by_column(choices.missing).items()
                for marker in markers
            )
        )

    def _show_test(self, path: str | None) -> None:
        self._test = path
        self.boxes["test"].offer(
            ({shown_name(path): path} if path else {}) | {"Choose a file…": _ANOTHER_FILE}, path
        )

    def _show_only(self, applicable: Iterable[str]) -> None:
        fields = {"header_row": self.header_row, **self.boxes}
        for name in ("sheet", "encoding", "separator", "header_row"):
            self._reading.setRowVisible(fields[name], name in (*applicable, *self._always_shown))

    def _box_changed(self) -> None:
        box = self.sender()
        assert isinstance(box, OptionBox)
        value = box.currentData()
        if value == _ANOTHER_FILE:
            chosen = file_dialogs.file_to_open(self, "Open a test table", {"Tables": tuple(TABLE_ENDINGS)})
            value = str(chosen) if chosen else self._test
        if box is self.boxes["test"]:
            self._show_test(value)
        self.edited.emit(box.objectName(), value)

    def _header_changed(self, line: int) -> None:
        self.edited.emit("header_row", None if line == _AUTOMATIC_HEADER else line)

    def _missing_changed(self, text: str) -> None:
        self.edited.emit("missing", simplest_markers(typed_markers(text.split(";"))) or None)


def _fill(group: QGroupBox, rows: Iterable[tuple[str, str, QWidget]]) -> QFormLayout:
    form = QFormLayout(group)
    for label, name, field in rows:
        declared = TableChoices.parameters()[name]
        field.setAccessibleName(declared.title)
        field.setToolTip(declared.help)
        form.addRow(label, field)
    return form
