"""What a user may say about how a table is read and used. Whatever is left out is worked out."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Annotated, Literal, Self
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator

from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.parameters import Settings, parameter

ColumnType = Literal["number", "text", "date"]
Task = Literal["regression", "classification"]
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}


def _as_list(value: object) -> object:
    return (value,) if isinstance(value, str | int | float) else value


def _separator(value: str | None) -> str | None:
    if value is None:
        return None
    mark = {**SEPARATORS, "\\t": "\t"}.get(value.casefold(), value)
    if len(mark) != 1 or mark in '"\r\n\0':
        raise InputError(f'must be one character, "tab" or "space", not {quoted(value)}.')
    return mark


def _decimal_mark(value: object) -> object:
    return DECIMAL_MARKS.get(value.casefold(), value) if isinstance(value, str) else value


def _encoding(name: str | None) -> str | None:
    try:
        return name if name is None or "a".encode(name) else None
    except (LookupError, ValueError):
        raise InputError(f'must be an encoding such as "utf-8" or "cp1252", not {quoted(name)}.') from None


ColumnList = Annotated[tuple[str | int, ...], BeforeValidator(_as_list)]


class TableChoices(Settings):
    """How a table's file is read, and which columns are used."""

    target: int | str | None = parameter(
        None, "Target", "The column to predict: its name, or its position from 1.", absent="the last column"
    )
    task: Task | None = parameter(
        None,
        "Task",
        "Left out: classes if the target is text or at most 10 distinct whole numbers.",
        absent="automatic",
    )
    group: int | str | None = parameter(
        None,
        "Group",
        "Rows that share this column's value, such as one patient's, stay together. It is no input.",
        absent="none",
    )
    time: int | str | None = parameter(
        None,
        "Time",
        "Models learn from earlier rows, by this column, and are tested on later ones.",
        absent="none",
    )
    weight: int | str | None = parameter(
        None,
        "Weight",
        'How much each case\'s loss counts: a column, or "balanced" for the same total in each class.',
        absent="none",
        advanced=True,
    )
    test: str | None = parameter(
        None,
        "Test table",
        "A second file with the same columns: the test cases.",
        absent="none",
        advanced=True,
    )
    duplicates: Literal["drop"] | None = parameter(
        None, "Duplicates", "drop: leaves out rows that copy an earlier one.", absent="keep", advanced=True
    )
    ignore: ColumnList = parameter((), "Ignore", "Columns that are not inputs.", advanced=True)
    keep: ColumnList = parameter(
        (), "Keep", "Columns to use although they look like identifiers or are constant.", advanced=True
    )
    types: dict[str, ColumnType] = parameter(
        {}, "Column types", 'For any column by name: "number", "text" or "date".', advanced=True
    )
    missing: Annotated[tuple[str | int | float, ...], BeforeValidator(_as_list)] = parameter(
        (), "Missing markers", "More words or numbers that stand for a missing value.", advanced=True
    )
    sheet: int | str | None = parameter(
        None, "Sheet", "A workbook's sheet: its name, or its position.", absent="automatic", advanced=True
    )
    merged: Literal["fill"] | None = parameter(
        None,
        "Merged cells",
        "fill: a workbook's merged cell gives its value to every cell that it covers.",
        absent="first cell only",
        advanced=True,
    )
    hidden: Literal["skip"] | None = parameter(
        None,
        "Hidden cells",
        "skip: leaves out the rows and columns that a workbook hides or filters.",
        absent="read",
        advanced=True,
    )
    encoding: Annotated[str | None, AfterValidator(_encoding)] = parameter(
        None, "Encoding", 'How the file stores its letters: "utf-8".', absent="automatic", advanced=True
    )
    separator: Annotated[str | None, AfterValidator(_separator)] = parameter(
        None, "Separator", 'One character, "tab" or "space".', absent="automatic", advanced=True
    )
    decimal: Annotated[Literal[".", ","] | None, BeforeValidator(_decimal_mark)] = parameter(
        None, "Decimal mark", "The mark in 1.5 or 1,5.", absent="automatic", advanced=True
    )
    date_order: Literal["day_first", "month_first", "year_first"] | None = parameter(
        None, "Date order", "What a date such as 01/02/03 starts with.", absent="automatic", advanced=True
    )
    header_row: int | None = parameter(
        None,
        "Header row",
        "The line, counted from 1, that names the columns; 0 if none does.",
        low=0,
        high=10_000,
        absent="automatic",
        advanced=True,
    )

    def amended(self, changes: Mapping[str, object]) -> Self:
        """With these choices. Lists are added to, and a new target's task is guessed anew."""
        added = {
            key: tuple(dict.fromkeys([*getattr(self, key, ()), *value]))
            for key, value in changes.items()
            if isinstance(value, list | tuple)
        }
        is_new_target = changes.get("target", self.target) != self.target
        return self.changed(**({"task": None} if is_new_target else {}) | dict(changes) | added)

    def reading_key(self) -> tuple[Hashable, ...]:
        """Choices with equal keys read a file into the same table."""
        layout = (self.sheet, self.encoding, self.separator, self.header_row, self.merged, self.hidden)
        return (
            *layout,
            self.test,
            self.decimal,
            self.date_order,
            self.missing,
            tuple(sorted(self.types.items())),
        )

    def using_key(self) -> tuple[Hashable, ...]:
        """Choices with equal keys make the same dataset of a table."""
        return (
            self.target,
            self.task,
            self.ignore,
            self.keep,
            self.group,
            self.time,
            self.weight,
            self.duplicates,
        )


def position_of(wanted: str | int, names: Sequence[str], field: str, what: str = "column") -> int:
    """Finds a name exactly, then ignoring case and padding, then as a position from 1. Counts from 0."""
    if isinstance(wanted, str) and wanted in names:
        return names.index(wanted)
    if isinstance(wanted, int) and 1 <= wanted <= len(names):
        return wanted - 1
    key = folded(str(wanted))
    alike = [position for position, name in enumerate(names) if folded(name) == key]
    if len(alike) > 1:
        raise InputError(f"{quoted(wanted)} fits several {what}s. Spell it as the file does.", (field,))
    if alike:
        return alike[0]
    if key.isdecimal() and len(key) < 9 and 1 <= int(key) <= len(names):
        return int(key) - 1
    if isinstance(wanted, int):
        raise InputError(f"there is no {what} {wanted}: positions run from 1 to {len(names)}.", (field,))
    raise InputError(f"there is no {what} {quoted(wanted)}. {suggestion(wanted, names)}", (field,))


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, padding or Unicode form."""
    return " ".join(normalize("NFKC", text).casefold().split())
