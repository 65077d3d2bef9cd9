"""Reads a table together with its test table, whose rows follow its own."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np

from bvdesk.errors import InputError, folded, quoted
from bvdesk.files import digest_of, shown_name
from bvdesk.tables.formats.refused_formats import FileRefused
from bvdesk.tables.limits import MAX_BYTES, check_size
from bvdesk.tables.reading import read_table
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column, Table
from bvdesk.tables.wording import listed


def read_with_test(path: Path, choices: TableChoices) -> Table:
    table = read_table(path, choices)
    if choices.test is None:
        return table
    name = shown_name(choices.test)
    try:
        test = _read_alike(Path(choices.test), choices, table)
        check_size(table.rows + test.rows, len(table.columns), "With it, the table")
    except InputError as error:
        reason = error.reason if isinstance(error, FileRefused) else f"{name}: {error}"
        raise InputError(reason, ("test",)) from None
    if test.fingerprint == table.fingerprint:
        raise InputError(f"{name} holds the very rows that are learnt from. Choose other rows.", ("test",))
    return replace(
        table,
        columns=tuple(
            _joined(own, other, name) for own, other in zip(table.columns, test.columns, strict=True)
        ),
        remarks=(*table.remarks, *(f"In {name}: {remark}" for remark in test.remarks)),
        findings=(
            *table.findings,
            *(replace(one, message=f"In {name}: {one.message}") for one in test.findings),
        ),
        understood=table.understood | {"test_rows": test.rows},
        file_digest=digest_with_test(path, choices),
        row_labels=table.row_labels
        and test.row_labels
        and Table((_joined(table.row_labels.columns[0], test.row_labels.columns[0], name),)),
    )


def digest_with_test(path: Path, choices: TableChoices) -> str | None:
    """None if a file cannot be read."""
    own = digest_of(path, MAX_BYTES)
    if own is None or choices.test is None:
        return own
    other = digest_of(Path(choices.test), MAX_BYTES)
    return other and sha256((own + other).encode()).hexdigest()


def _read_alike(path: Path, choices: TableChoices, table: Table) -> Table:
    """With the table's columns, in their order and of their types."""
    test = read_table(path, choices.changed(types={}))
    theirs = {folded(name): name for name in test.names}
    names = [name if name in test.names else theirs.get(folded(name)) for name in table.names]
    lacking = [quoted(name) for name, found in zip(table.names, names, strict=True) if found is None]
    further = [quoted(name) for name in test.names if name not in names]
    if lacking or further:
        faults = [f"lacks {listed(lacking)}"] * bool(lacking) + [f"also has {listed(further)}"] * bool(
            further
        )
        raise InputError(f"it must have the table's columns, but {', and '.join(faults)}.")
    places = [test.names.index(str(name)) for name in names]
    types = {test.names[at]: own.type for at, own in zip(places, table.columns, strict=True)}
    if any(column.type != types[column.name] for column in test.columns):
        test = read_table(path, choices.changed(types=types))
    return replace(test, columns=tuple(test.columns[at] for at in places))


def _joined(own: Column, other: Column, file: str) -> Column:
    """A label that the table lacks is taken for one of its own that differs only in letter case."""
    values, codes = other.values, {label: code for code, label in enumerate(own.labels)}
    if own.type == "text":
        alike = {folded(label): label for label in reversed(own.labels)}
        spelt = (label if label in codes else alike.get(folded(label), label) for label in other.labels)
        renumbered = np.array([*(codes.setdefault(label, len(codes)) for label in spelt), np.nan])
        values = renumbered[np.nan_to_num(values, nan=-1).astype(np.intp)]
    remarks = (*own.remarks, *(f"In {file}: {remark}" for remark in other.remarks))
    return replace(own, values=np.concatenate([own.values, values]), labels=tuple(codes), remarks=remarks)
