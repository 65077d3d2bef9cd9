"""From a file to a `Table`. The content, not the name, says what format it has."""

from dataclasses import replace
from pathlib import Path

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.files import digest_of, read_bytes
from bvdesk.tables.formats.cells import Grid, Source
from bvdesk.tables.limits import MAX_BYTES
from bvdesk.tables.numerals import Markers
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Table

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_ENDINGS = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", *WORKBOOK_ENDINGS)


def read_table(path: Path, choices: TableChoices) -> Table:
    # The readers are imported late because pandas, chardet and calamine take long to load.
    from bvdesk.tables.typing.assembly import assemble

    try:
        digest = digest_of(path, MAX_BYTES)
        grid, source = _read_grid(path, choices)
        checkpoint()
        table = assemble(grid, choices, source.understood.get("separator"))
    except MemoryError:
        raise InputError(
            f"{path.name} does not fit in memory. Save a part of it as a file of its own."
        ) from None
    return replace(
        table,
        warnings=(*source.warnings, *table.warnings),
        understood=source.understood | table.understood,
        sheets=source.sheets,
        file_digest=digest,
    )


def _read_grid(path: Path, choices: TableChoices) -> tuple[Grid, Source]:
    from bvdesk.tables.formats.arff import arff_grid, is_arff
    from bvdesk.tables.formats.delimited import decoded, delimited_source
    from bvdesk.tables.formats.layout import grid_of
    from bvdesk.tables.formats.workbook import is_workbook, workbook_source

    content = read_bytes(path, MAX_BYTES)
    checkpoint()
    if is_workbook(content):
        source = workbook_source(content, choices)
    else:
        text, encoding = decoded(content, choices.encoding)
        del content  # a large file is not held twice
        checkpoint()
        if is_arff(text):
            return arff_grid(text), Source(iter(()), {"encoding": encoding})
        source = delimited_source(text, encoding, choices)
    return grid_of(source.rows, choices.header_row, Markers(choices.missing)), source
