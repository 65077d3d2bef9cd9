"""What a table's `group`, `time`, `weight` and `test` make of its rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bvdesk.errors import InputError, folded, quoted
from bvdesk.learning_set import INDEPENDENT, Array, RowStructure
from bvdesk.tables.blocks import coordinates, copy_radius, near_copies, prefix_column, prefixes
from bvdesk.tables.settings import TableChoices, position_of
from bvdesk.tables.table import Column, Table
from bvdesk.tables.wording import counted

BALANCED = "balanced"
# The splits that no column states: what each stands for, and its name in a sentence.
UNSTATED = {
    "row_order": ("time", "the order of the rows"),
    "clusters": ("group", "near copies"),
    "prefix": ("group", "the start of the identifier"),
}
FEW_CASES = 10  # a remark comes if the weights leave fewer, in effect


@dataclass(frozen=True, eq=False)
class Design:
    """How a dataset's rows are split and counted."""

    structure: RowStructure = INDEPENDENT
    weights: Array | None = None  # (rows,), at most 1
    test_rows: int = 0  # so many of the last rows come from a test table
    names: Mapping[str, str] = field(default_factory=dict)  # of the columns, by "group", "time" and "weight"
    is_balanced: bool = False  # whether the weights give each class the same total
    unseen_class_rows: int = 0  # test rows of a class that the table lacks
    columns: tuple[str, ...] = ()  # that the groups come from, or else the times

    @property
    def by(self) -> str:
        """How its rows are split, as the JSON says it."""
        return (
            "test"
            if self.test_rows
            else "_and_".join(key for key in ("group", "time") if key in self.names) or "shuffled"
        )

    def phrases(self) -> Iterator[str]:
        """For the sentence that says how a result was measured."""
        for key, words in (("group", "grouped by"), ("time", "forward in"), ("weight", "weighted by")):
            if key in self.names:
                yield f"{words} {self.names[key]}"
        if self.is_balanced:
            yield "balanced classes"
        if self.test_rows:
            yield f"tested on {self.test_rows:,} further rows"

    def remarks(self) -> Iterator[str]:
        groups, times, own = self.structure.groups, self.structure.times, -self.test_rows
        if own and groups is not None and (shared := np.count_nonzero(np.isin(groups[own:], groups[:own]))):
            yield (
                f"{counted(int(shared), 'test case belongs', 'test cases belong')} to a group that is also "
                "learnt from, which can make the error look smaller than it is on new groups."
            )
        if own and times is not None and (early := np.count_nonzero(times[own:] <= times[:own].max())):
            yield (
                f"{counted(int(early), 'test case is', 'test cases are')} no later than rows that are "
                "learnt from, which can make the error look smaller than it is on the future."
            )
        if self.unseen_class_rows:
            cases = counted(self.unseen_class_rows, "test case has", "test cases have")
            yield f"{cases} a class that is never learnt from. Check that the labels are spelt alike."
        if self.weights is not None and not self.is_balanced:
            yield from weight_remarks(self.weights[own:])


PLAIN = Design()


def weight_remarks(weights: Array) -> Iterator[str]:
    shares = weights / weights.max()
    if (effective := shares.sum() ** 2 / (shares @ shares)) < min(FEW_CASES, len(weights) / 2):
        yield f"The weights leave in effect {effective:.1f} test cases, so the intervals are unreliable."


def design_positions(table: Table, choices: TableChoices) -> dict[str, int]:
    """The columns that "group", "time" and "weight" name. The file itself may name the group.

    Further columns of the group are under "group 2" and so on.
    """
    group = _declared_group(table, choices) if choices.group is None else choices.group
    first, *further = group if isinstance(group, tuple) else [group]
    wanted = {
        "group": first,
        **{f"group {at}": one for at, one in enumerate(further, 2)},
        "time": choices.time,
    }
    wanted |= {} if is_balanced(table.names, choices) else {"weight": choices.weight}
    return {
        key: position_of(name, table.names, key.split()[0])
        for key, name in wanted.items()
        if name is not None
    }


def _declared_group(table: Table, choices: TableChoices) -> str | None:
    """Unless the user has given that column another role."""
    name = next((column.name for column in table.columns if column.role == "group"), None)
    if name is None:
        return None
    roles = {
        "ignore": choices.ignore,
        "keep": choices.keep,
        "target": [choices.target],
        "time": [choices.time],
    }
    taken = {
        position_of(one, table.names, key) for key, some in roles.items() for one in some if one is not None
    }
    return None if table.names.index(name) in taken else name


def options_for(key: str, table: Table, has_classes: bool) -> list[str]:
    """What a list offers for "group", "time" or "weight"."""
    types = {"group": ("text", "number", "date"), "time": ("number", "date"), "weight": ("number",)}[key]
    names = [column.name for column in table.columns if column.type in types]
    return [BALANCED] * (key == "weight" and has_classes) + names


def is_balanced(names: tuple[str, ...], choices: TableChoices) -> bool:
    """A column of that very name comes first."""
    return folded(str(choices.weight)) == BALANCED and choices.weight not in names


def design_of(
    table: Table,
    choices: TableChoices,
    rows: Array,
    y: Array,
    has_classes: bool,
    inputs: Sequence[Column] = (),
    target: Column | None = None,
) -> Design:
    """`rows` is a mask over the table's rows, and `y` holds their targets. A `split` may need the columns."""
    columns = {key: table.columns[at] for key, at in design_positions(table, choices).items()}
    test_rows = int(np.count_nonzero(rows[table.rows - rows_of_test(table) :]))
    if rows_of_test(table) and test_rows < 2:
        lost = "lack a value that is needed" + ", or copy an earlier row" * bool(choices.duplicates)
        raise InputError(f"needs at least 2 usable rows, and has {test_rows}: the others {lost}.", ("test",))
    unseen = (
        int(np.count_nonzero(~np.isin(y[-test_rows:], y[:-test_rows]))) if has_classes and test_rows else 0
    )
    if unseen > test_rows / 2:
        raise InputError(
            "has other class labels than the rows that are learnt from. Spell them alike.", ("test",)
        )
    grouping = [column for key, column in columns.items() if key.startswith("group")]
    groups = _groups(grouping, rows) if grouping else None
    times = _times(columns["time"], rows) if "time" in columns else None
    weights = _weights(columns["weight"], rows, test_rows) if "weight" in columns else None
    if balanced := is_balanced(table.names, choices):
        if not has_classes:
            raise InputError('can be "balanced" only for classes. Name a column of weights.', ("weight",))
        weights = 1 / np.maximum(np.bincount(y[-test_rows:], minlength=y.max() + 1), 1)[y]
    names: dict[str, str] = {key: columns[key].name for key in ("time", "weight") if key in columns}
    names |= {"group": " and ".join(column.name for column in grouping)} if grouping else {}
    sources = tuple(column.name for column in grouping or filter(None, [columns.get("time")]))
    structure = RowStructure(groups, times)
    if structure.is_plain and not test_rows and choices.split in UNSTATED:
        structure, sources = _unstated(table, choices.split, np.flatnonzero(rows), inputs, target)
        names |= dict([UNSTATED[choices.split]])
    return Design(structure, weights, test_rows, names, balanced, unseen, sources)


def _groups(columns: Sequence[Column], rows: Array) -> Array:
    """Numbers from 0, equal for rows that agree in every column."""
    groups = np.zeros(np.count_nonzero(rows), np.intp)
    for place, column in enumerate(columns):
        own = np.unique(column.values[rows], return_inverse=True)[1]
        groups = np.unique(groups * (own.max(initial=0) + 1) + own, return_inverse=True)[1] if place else own
    return groups


def _unstated(
    table: Table, split: str, rows: Array, inputs: Sequence[Column], target: Column | None
) -> tuple[RowStructure, tuple[str, ...]]:
    """A structure that no column states, with any column that it comes from."""
    if split == "row_order":
        return RowStructure(times=np.arange(float(len(rows)))), ()
    if split == "clusters" and inputs:
        x = coordinates(inputs, rows)
        return RowStructure(near_copies(x, copy_radius(x))), ()
    column = prefix_column(table, rows, target) if split == "prefix" else None
    if column is None or (starts := prefixes(column, rows)) is None:
        raise InputError(
            f"is {quoted(split)}, which needs inputs, or identifiers that start alike as P07_1 and P07_2 do.",
            ("split",),
        )
    return RowStructure(starts.astype(np.intp)), (column.name,)


def rows_of_test(table: Table) -> int:
    """How many of its last rows come from a test table."""
    count = table.understood.get("test_rows", 0)
    return count if isinstance(count, int) and 0 < count < table.rows else 0


def _times(column: Column, rows: Array) -> Array:
    if column.type == "text":
        raise InputError(
            f"{quoted(column.name)} holds text such as {quoted(column.labels[0])}, which cannot be put in "
            "order. Choose a column of dates or numbers, or write its dates as 2024-01-31.",
            ("time",),
        )
    return np.asarray(column.values[rows])


def _weights(column: Column, rows: Array, test_rows: int) -> Array:
    name, values = quoted(column.name), column.values[rows]
    if column.type != "number":
        raise InputError(f"{name} holds {column.type}, but a weight is a number.", ("weight",))
    if (values < 0).any():
        raise InputError(f"{name} holds {values.min():g}, but a weight cannot be negative.", ("weight",))
    if np.count_nonzero(values[-test_rows:]) < 2:
        raise InputError(f"{name} must be above 0 for at least two test cases.", ("weight",))
    return np.asarray(values / values.max())
