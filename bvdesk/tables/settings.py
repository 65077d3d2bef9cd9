"""What a user may say about how a table is read and used. Whatever is left out is worked out."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator

from bvdesk.errors import InputError, folded, quoted, suggestion
from bvdesk.parameters import Settings, parameter

ColumnType = Literal["number", "text", "date"]
Split = Literal["auto", "shuffled", "row_order", "clusters", "prefix"]
Marker = str | int | float
EVERY_COLUMN = "*"
Task = Literal["regression", "classification"]
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}


def _as_list(value: object) -> object:
    return (value,) if isinstance(value, str | int | float) else value


def _one_or_several(columns: object) -> object:
    return (columns[0] if len(columns) == 1 else columns or None) if isinstance(columns, tuple) else columns


def _markers(value: object) -> object:
    return (
        {name: _as_list(own) for name, own in value.items()}
        if isinstance(value, Mapping)
        else _as_list(value)
    )


def markers_by_column(missing: object) -> dict[str, tuple[Marker, ...]]:
    """Of any form that `missing` may have."""
    if isinstance(missing, Mapping):
        return {
            name: tuple(own) if isinstance(own, list | tuple) else (own,) for name, own in missing.items()
        }
    return {EVERY_COLUMN: tuple(missing)} if isinstance(missing, list | tuple) and missing else {}


def simplest_markers(by_column: Mapping[str, tuple[Marker, ...]]) -> object:
    """A plain list, unless some hold for one column only."""
    return by_column if by_column.keys() - {EVERY_COLUMN} else by_column.get(EVERY_COLUMN, ())


def typed_markers(texts: Iterable[str]) -> dict[str, tuple[Marker, ...]]:
    """As they are typed: "-999" holds for every column, and "Glucose=0" for that one."""
    found: dict[str, tuple[Marker, ...]] = {}
    for name, _, marker in (text.strip().rpartition("=") for text in texts):
        if marker:
            key = name.strip() or EVERY_COLUMN
            found[key] = (*found.get(key, ()), marker.strip())
    return found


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


def _class_name(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


class Aims(Settings):
    """What a table's model is for."""

    scale: Literal["log"] | None = parameter(
        None,
        "Scale",
        "log: learns the logarithm of a positive target, and predicts in the target's own units.",
        absent="as it is",
        advanced=True,
    )
    positive: Annotated[str | None, BeforeValidator(_class_name)] = parameter(
        None, "Class to find", "The class whose cases matter most.", absent="the rarer of two", advanced=True
    )
    miss_cost: float | None = parameter(
        None,
        "Cost of a miss",
        "What it costs to miss a case of that class, where a false alarm costs 1.",
        low=0.001,
        high=100_000,
        slider=(1, 100),
        log=True,
        absent="not set",
        advanced=True,
    )


OF_TARGET = ("task", *Aims.model_fields)  # these keys mean nothing for another target
OF_DECISION = ("positive", "miss_cost")  # and these change no fit


class TableChoices(Aims):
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
    split: Split = parameter(
        "auto",
        "Split",
        "auto: rows that turn out to depend on each other are kept apart. shuffled: every row stands alone. "
        "row_order: models learn from earlier rows. clusters: near copies stay together. prefix: so do rows "
        "whose identifiers start alike. A group, a time or a test table overrules it.",
    )
    group: Annotated[int | str | tuple[int | str, ...] | None, AfterValidator(_one_or_several)] = parameter(
        None,
        "Group",
        "Rows that share this column's value, such as one patient's, stay together. It is no input, unless "
        "it is in keep.",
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
    duplicates: Literal["drop", "drop_made_up"] | None = parameter(
        None,
        "Duplicates",
        "drop: leaves out rows that copy an earlier one. drop_made_up: also those that lie exactly between "
        "two others of their class.",
        absent="keep",
        advanced=True,
    )
    ignore: ColumnList = parameter((), "Ignore", "Columns that are not inputs.", advanced=True)
    keep: ColumnList = parameter(
        (), "Keep", "Columns to use although they look like identifiers or are constant.", advanced=True
    )
    types: dict[str, ColumnType] = parameter(
        {}, "Column types", 'For any column by name: "number", "text" or "date".', advanced=True
    )
    missing: Annotated[
        tuple[Marker, ...] | dict[str, tuple[Marker, ...]] | None, BeforeValidator(_markers)
    ] = parameter(
        None,
        "Missing markers",
        "More words or numbers that stand for a missing value: a list, or lists by column.",
        absent="stand-ins are found",
        advanced=True,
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
        """With these choices. Lists are added to, and what was said of another target is dropped."""
        added: dict[str, object] = {
            key: tuple(dict.fromkeys([*getattr(self, key), *value]))
            for key, value in changes.items()
            if key in ("ignore", "keep") and isinstance(value, list | tuple)
        }
        if isinstance(types := changes.get("types"), Mapping):
            added["types"] = self.types | dict(types)
        if changes.get("missing") is not None:
            own, more = markers_by_column(self.missing), markers_by_column(changes["missing"])
            joined = {
                name: tuple(dict.fromkeys([*own.get(name, ()), *more.get(name, ())])) for name in own | more
            }
            added["missing"] = simplest_markers(joined)
        is_new_target = changes.get("target", self.target) != self.target
        return self.changed(**dict.fromkeys(OF_TARGET * is_new_target) | dict(changes) | added)

    def markers(self, column: str = EVERY_COLUMN) -> tuple[Marker, ...]:
        """Those of every column, and those that `missing` has under this very key."""
        found = markers_by_column(self.missing)
        return tuple(dict.fromkeys([*found.get(EVERY_COLUMN, ()), *found.get(column, ())]))

    def reading_key(self) -> tuple[Hashable, ...]:
        """Choices with equal keys read a file into the same table."""
        layout = (self.sheet, self.encoding, self.separator, self.header_row, self.merged, self.hidden)
        return (
            *layout,
            self.test,
            self.decimal,
            self.date_order,
            tuple(sorted(markers_by_column(self.missing).items())),
            tuple(sorted(self.types.items())),
        )

    def using_key(self) -> tuple[Hashable, ...]:
        """Choices with equal keys make the same dataset of a table, given its target and task."""
        return (
            self.split,
            self.missing is None,
            tuple(self.types),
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
