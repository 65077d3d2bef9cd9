"""The sparse format of LIBSVM and SVMlight: a label, then index:value for each input that is not zero."""

import re
from io import BytesIO

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.tables.formats.stored import StoredColumn, column_of_cells, stored_grid, with_declared
from bvdesk.tables.grid.cells import Declared, Grid
from bvdesk.tables.grid.stored_values import Kind, Stored
from bvdesk.tables.limits import check_size

_LINE = re.compile(r"[-+\d.,eE]++(\s++qid:\d++)?(\s++(0|[1-9]\d*+):[-+\d.eE]*+)*+")
_PAIR = re.compile(r"\d++:\S++")
_TIME_OF_DAY = re.compile(r"[12]?\d:[0-5]\d")
_SAMPLE_CHARACTERS = 20_000
_SAMPLE_LINES = 5


def is_libsvm(text: str) -> bool:
    lines = [line.partition("#")[0].strip() for line in text[:_SAMPLE_CHARACTERS].split("\n")]
    if len(text) > _SAMPLE_CHARACTERS:
        lines[-1] = lines[-1].rpartition(" ")[0]  # it may end in half a pair
    lines = list(filter(None, lines))[:_SAMPLE_LINES]
    return all(map(_LINE.fullmatch, lines)) and not all(
        map(_TIME_OF_DAY.fullmatch, _PAIR.findall(" ".join(lines)))
    )


def libsvm_grid(text: str) -> Grid:
    from sklearn.datasets import load_svmlight_file

    check_size(text.count("\n"), 1)
    try:
        inputs, labels, queries = load_svmlight_file(BytesIO(text.encode()), zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"The file is in LIBSVM's format, but cannot be read ({quoted(error, 100)}). "
            "Each line needs one label, then index:value pairs in rising order."
        ) from None
    first = 0 if (inputs.indices == 0).any() else 1
    rows, end = inputs.shape
    check_size(rows + 1, end - first + 1)
    if 0 < len(queries) < rows:
        raise InputError(
            f"Only {len(queries):,} of the {rows:,} lines have a qid. Give one to each, or to none."
        )
    columns, by_column = [], inputs.tocsc()
    for index in range(first, end):
        checkpoint()
        values = Stored.of_kind(Kind.NUMBER, by_column[:, [index]].toarray().ravel())
        columns.append(StoredColumn(f"feature {index}", values))
    columns.append(StoredColumn("label", Stored.of_kind(Kind.NUMBER, labels), None, Declared(role="target")))
    if len(queries):
        role = "group" if queries.min() < queries.max() else ""
        columns.append(with_declared(column_of_cells("qid", queries.tolist()), role=role))
    return stored_grid(columns, rows)
