"""Which columns are the target and the inputs, and why others make poor inputs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.tables.blocks import between_others, coordinates, measured
from bvdesk.tables.design import design_positions, rows_of_test
from bvdesk.tables.fingerprints import fingerprints_of
from bvdesk.tables.settings import TableChoices, position_of
from bvdesk.tables.table import Column, Table
from bvdesk.tables.wording import counted

MAX_CATEGORIES = 30  # a text input with more is encoded by the target, and not by indicators
LEAST_COUNTED = 10
MOST_CLASSES = 10  # among which made-up rows are sought
# Reasons to set a column aside.
CONSTANT, EMPTY = "constant", "empty"
IDENTIFIER, ROW_COUNTER, FREE_TEXT = "an identifier", "a row counter", "free text"

_IDENTIFIER_NAME = re.compile(
    r"(.* )?(id|identifier|uuid|guid)|id .*|index|idx|key|row|rownames?|obs|no|nr|#|unnamed \d+"
    r"|(sample|row|record|serial|case|order|customer|patient|subject|invoice|account|phone|s|sl|sr) "
    r"(code )?(number|num|no|nr|code)"
)
_COMMENT_NAME = re.compile(r"comments?|notes|remarks?")
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|\S+")  # Chinese and Japanese have no spaces
_UNNAMED = re.compile(r"column \d+")


@dataclass(frozen=True, eq=False)
class Roles:
    """Which of a table's columns are the target and the inputs, by position."""

    target: int
    inputs: tuple[int, ...]
    set_aside: dict[int, str]  # with the reason
    rows: Array  # a mask over the rows that have a target, and any group, time and weight
    design: dict[str, int]  # the columns that "group", "time" and "weight" name


def _not_ignored(table: Table, choices: TableChoices) -> list[int]:
    ignored = {position_of(name, table.names, "ignore") for name in choices.ignore}
    others = [position for position in range(len(table.columns)) if position not in ignored]
    if not others:
        raise InputError("leaves no column.", ("ignore",))
    return others


def target_position(table: Table, choices: TableChoices) -> int:
    others = _not_ignored(table, choices)
    design = design_positions(table, choices)
    if choices.target is None:
        free = [position for position in others if position not in design.values()] or others
        flagged = [position for position in free if table.columns[position].role == "target"]
        target = (flagged or [at for at in free if not table.columns[at].role] or free)[-1]
    else:
        target = position_of(choices.target, table.names, "target")
    for key, position in design.items():
        if position == target:
            raise InputError(
                f"cannot be the target, {quoted(table.names[target])}. Choose another column.",
                (key.split()[0],),
            )
    if target not in others:
        raise InputError(f"holds the target, {quoted(table.names[target])}. Take it out.", ("ignore",))
    return target


def assign_roles(
    table: Table, choices: TableChoices, found: Mapping[str, str] | None = None, keeps_all: bool = False
) -> Roles:
    """The checks have `found` further reasons to set columns aside. With `keeps_all`, only those count."""
    target, design = target_position(table, choices), design_positions(table, choices)
    kept = {design.get("time"), *(position_of(name, table.names, "keep") for name in choices.keep)}
    grouping = {position for key, position in design.items() if key.startswith("group")}
    no_inputs = {target, design.get("weight"), *(grouping - (kept - {design.get("time")}))}
    others = [position for position in _not_ignored(table, choices) if position not in no_inputs]
    rows = ~np.isnan(table.columns[target].values)
    for key, position in design.items():
        if rows.any() and not (rows := rows & ~np.isnan(table.columns[position].values)).any():
            raise InputError(
                f"{quoted(table.names[position])} is missing in every row that has a target.",
                (key.split()[0],),
            )
    set_aside = {}
    for position in others:
        checkpoint()
        column = table.columns[position]
        if found and column.name in found:
            set_aside[position] = found[column.name]
        elif position not in kept and not keeps_all:
            reason = reason_to_set_aside(column, column.values[rows], table.understood.get("header_row") != 0)
            if reason := reason or ROW_COUNTER * counts_rows(column, rows_of_test(table)):
                set_aside[position] = reason
    if len(set_aside) == len(others):  # with nothing else to learn from, 1, 2, 3, … is the measurement
        set_aside = {position: reason for position, reason in set_aside.items() if reason != ROW_COUNTER}
    inputs = tuple(position for position in others if position not in set_aside)
    return Roles(target, inputs, set_aside, rows, design)


def rows_used(table: Table, choices: TableChoices, roles: Roles) -> tuple[Array, list[str]]:
    """A mask, and remarks about the rows that it leaves out."""
    remarks, rows = [], np.ones(table.rows, bool)
    for role, position in {"target": roles.target, **roles.design}.items():
        column = table.columns[position]
        if dropped := np.count_nonzero(rows & np.isnan(column.values)):
            lacking = counted(
                int(dropped), f"row without a {role.split()[0]} is", f"rows without a {role.split()[0]} are"
            )
            remarks.append(f"{lacking} left out ({quoted(column.name)} is missing there).")
            rows &= ~np.isnan(column.values)
    if choices.duplicates:
        columns = (
            table.columns[at].values[rows] for at in (roles.target, *roles.inputs, *roles.design.values())
        )
        used = np.flatnonzero(rows)
        copies = np.delete(used, np.unique(fingerprints_of(columns, len(used)), return_index=True)[1])
        rows[copies] = False
        remarks += [f"{counted(len(copies), 'duplicate row is', 'duplicate rows are')} left out."] * bool(
            len(copies)
        )
    if choices.duplicates == "drop_made_up" and len(made_up := _made_up(table, roles, np.flatnonzero(rows))):
        rows[made_up] = False
        remarks.append(f"{counted(len(made_up), 'made-up row is', 'made-up rows are')} left out.")
    return rows, remarks


def _made_up(table: Table, roles: Roles, rows: Array) -> Array:
    inputs = measured([table.columns[at] for at in roles.inputs], rows)
    y, found = table.columns[roles.target].values[rows], [rows[:0]]
    for label in np.unique(y) if len(inputs) > 2 and len(np.unique(y)) <= MOST_CLASSES else ():
        own = rows[y == label]
        # Made-up rows can crowd a line's ends out of sight, so those that are left get another look.
        while (
            len(own) > 2 and (between := between_others(coordinates(inputs, own), np.arange(len(own)))).any()
        ):
            found.append(own[between])
            own = own[~between]
    return np.concatenate(found)


def reason_to_set_aside(column: Column, values: Array, has_header: bool) -> str:
    """Empty for a usable input. `values` are the column's in the rows that have a target."""
    if column.role:
        return "another target" if column.role == "target" else "no input, by the file"
    name = words_of(column.name)
    may_identify = column.type == "text" or name == "column 1" or _IDENTIFIER_NAME.fullmatch(name)
    if not may_identify and len(values) and np.fmin.reduce(values) < np.fmax.reduce(values):
        return ""  # which spares counting the distinct values of a long column
    present = values[~np.isnan(values)]
    distinct = len(np.unique(present))
    if distinct <= 1:
        # One label among blanks is a tick box, and tells rows apart.
        ticks = column.type == "text" and 0 < len(present) < len(values)
        return "" if ticks else CONSTANT if distinct else EMPTY
    named_so = bool(_IDENTIFIER_NAME.fullmatch(name)) and distinct > min(MAX_CATEGORIES, 0.9 * len(present))
    if column.type == "text":
        seldom_repeats = distinct > max(MAX_CATEGORIES, len(present) / 2) or distinct == len(present) >= 10
        if _COMMENT_NAME.fullmatch(name) or (seldom_repeats and _is_prose(column.labels)):
            return FREE_TEXT
        return IDENTIFIER if named_so or seldom_repeats else ""
    row_index = has_header and name == "column 1" and distinct == len(values)
    return IDENTIFIER if column.type == "number" and (named_so or row_index) and _whole(present) else ""


def _is_prose(labels: Sequence[str]) -> bool:
    """Whether they have several words each, most of them without the capital of a name."""
    sample = labels[:: len(labels) // 200 + 1]
    words = [word for label in sample for word in _WORD.findall(label)]
    plain = sum(word[0].isalpha() and not word[0].isupper() for word in words)
    return len(words) >= 3 * len(sample) and plain > len(words) / 2


def identifier_position(table: Table, roles: Roles) -> int | None:
    """Of the unused column that best names the rows: a complete one first, then one that is called an id."""
    used, ranked = {roles.target, *roles.inputs, *roles.design.values()}, []
    for position, column in enumerate(table.columns):
        if position in used or roles.set_aside.get(position) in (CONSTANT, EMPTY, FREE_TEXT):
            continue
        checkpoint()
        values = column.values[roles.rows]
        reason = roles.set_aside.get(position)
        if reason is None or column.role:  # ignored by the user or by the file, and so not yet looked at
            reason = reason_to_set_aside(replace(column, role=""), values, True)
        if reason == IDENTIFIER or counts_rows(column, rows_of_test(table)):
            is_named_so = _IDENTIFIER_NAME.fullmatch(words_of(column.name))
            ranked.append((bool(np.isnan(values).any()), not is_named_so, position))
    return min(ranked)[-1] if ranked else None


def counts_rows(column: Column, test_rows: int = 0) -> bool:
    """Whether it numbers the rows: from 0 or 1 in any order, or upwards with few gaps from those or 1001."""
    values = column.values[: len(column.values) - test_rows]
    if column.type != "number" or len(values) < LEAST_COUNTED or not _whole(values[:100]):
        return False
    if values[0] in values[1:1000]:  # which spares most columns a full look
        return False
    first, span, steps = values.min(), np.ptp(values) + 1, np.diff(values)
    if first in (0, 1) and span == len(values):
        return _whole(values) and len(np.unique(values)) == len(values)
    is_round = first > 100 and first % 100 == 1 and not 1600 < first < 2200  # those are years
    return bool(
        (first in (0, 1) or is_round) and span <= 1.25 * len(values) and steps.min() > 0 and _whole(steps)
    )


def remarks_of(column: Column, values: Array) -> list[str]:
    """What the user should know about a column that is used as an input."""
    name = quoted(column.name)
    if column.type == "date":
        return [f"{name} holds dates or times, which are used as a number of days."]
    if column.type == "text" or len(values) < LEAST_COUNTED or not _whole(values[:100]) or not _whole(values):
        return []
    long_codes = (
        _UNNAMED.fullmatch(column.name) and values.min() >= 1e4 and len(np.unique(values)) > 0.9 * len(values)
    )
    if counts_rows(column) or long_codes:
        return [f"{name} is used as an input, but may only number the rows. If so, add it to ignore."]
    return []


def _whole(values: Array) -> bool:
    return bool(np.all(values == np.floor(values)))


def words_of(name: str) -> str:
    """Gives "passenger id" for "PassengerId" or "passenger_id"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))
