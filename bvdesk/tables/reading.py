"""From a file to a `Table`. The content, not the name, says what format it has."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.files import digest_of, open_to_read, read_bytes
from bvdesk.tables.formats.refused_formats import (
    START_BYTES,
    FileRefused,
    refuse_by_ending,
    refuse_by_signature,
)
from bvdesk.tables.grid.cells import Grid, Source
from bvdesk.tables.limits import MAX_BYTES
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Table

STATISTICAL_ENDINGS = (".sav", ".zsav", ".dta")
WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_ENDINGS = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", ".libsvm", ".svm", *WORKBOOK_ENDINGS),
    *(".parquet", ".pq", *STATISTICAL_ENDINGS, ".json", ".jsonl", ".ndjson", ".gz", ".bz2", ".xz", ".zip"),
)
_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # xls, and the other old formats of Office
_STORED_FORMATS = {
    "Parquet": re.compile(rb"PAR1[\0-\x08\x0e-\x1f]"),  # a text file may start with the name PAR1
    "SPSS": re.compile(rb"\$FL[23]@\(#\)"),
    "Stata": re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"),
}


def read_table(path: Path, choices: TableChoices) -> Table:
    # The readers are imported late because their libraries take long to load.
    from bvdesk.tables.typing.assembly import assemble

    _refuse_by_start(path)
    try:
        digest = digest_of(path, MAX_BYTES)
        grid, source = _read_grid(path, choices)
        checkpoint()
        table = assemble(grid, choices, source.understood.get("separator"))
    except MemoryError:
        raise FileRefused(
            f"{path.name} does not fit in memory. Save a part of it as a file of its own."
        ) from None
    return replace(
        table,
        remarks=(*source.remarks, *table.remarks),
        understood=source.understood | table.understood,
        sheets=source.sheets,
        file_digest=digest,
    )


def refuse_unread_format(path: Path) -> None:
    """Raises an `InputError` that names the format, if the file has one that is known and is not read."""
    _refuse_by_start(path)
    refuse_by_ending(path.name)


@contextmanager
def _opening() -> Iterator[None]:
    """Around a call into `files`, whose refusals all name the file."""
    try:
        yield
    except InputError as error:
        raise FileRefused(error.reason) from error


def _refuse_by_start(path: Path) -> None:
    with _opening(), open_to_read(path) as file:
        refuse_by_signature(file.read(START_BYTES), path.name)


def _read_grid(path: Path, choices: TableChoices) -> tuple[Grid, Source]:
    with _opening():
        contents = [read_bytes(path, MAX_BYTES)]
    return grid_of(contents.pop(), path.name, choices)  # so that a large file is not held twice


def grid_of(content: bytes, name: str, choices: TableChoices) -> tuple[Grid, Source]:
    from bvdesk.tables.formats.archives import unpacked
    from bvdesk.tables.formats.text import file_text

    notes: list[str] = []
    content, name = unpacked(content, name, TABLE_ENDINGS, notes)
    checkpoint()
    if binary := _binary_grid(content, name, choices):
        return binary[0], replace(binary[1], remarks=notes + binary[1].remarks)
    refuse_by_ending(name)
    text, encoding, remarks = file_text(content, choices.encoding)
    del content
    checkpoint()
    grid, understood = _text_grid(text, choices)
    return grid, Source({"encoding": encoding, **understood}, remarks=notes + remarks)


def _binary_grid(content: bytes, name: str, choices: TableChoices) -> tuple[Grid, Source] | None:
    if content.startswith((_ZIP, _COMPOUND_FILE)):
        from bvdesk.tables.formats.workbook.reader import workbook_grid

        if content.startswith(_COMPOUND_FILE):
            refuse_by_ending(name)
        return workbook_grid(content, choices)
    for format_name, signature in _STORED_FORMATS.items():
        if signature.match(content):
            from bvdesk.tables.formats.isolated import isolated_grid

            return isolated_grid(content, format_name, choices.encoding), Source({})
    return None


def _text_grid(text: str, choices: TableChoices) -> tuple[Grid, dict[str, str]]:
    from bvdesk.tables.formats.arff import arff_grid, is_arff
    from bvdesk.tables.formats.delimited import delimited_grid
    from bvdesk.tables.formats.json_records import is_json, json_grid
    from bvdesk.tables.formats.libsvm import is_libsvm, libsvm_grid

    if is_arff(text):
        return arff_grid(text), {}
    if is_json(text):
        return json_grid(text), {}
    if is_libsvm(text):
        return libsvm_grid(text), {}
    grid, separator = delimited_grid(text, choices)
    return grid, {"separator": separator}
