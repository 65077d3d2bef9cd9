"""SPSS and Stata files, through pyreadstat. This runs in `isolated_process`."""

from collections.abc import Iterator
from io import BytesIO

from pyreadstat import read_dta, read_sav

from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.limits import MAX_CELLS, MAX_ROWS, batch_rows, check_size


def statistical_messages(content: bytes, kind: str, is_spss: bool) -> Iterator[object]:
    read = read_sav if is_spss else read_dta
    with refused_if_damaged(kind):
        _nothing, about = read(BytesIO(content), metadataonly=True, output_format="dict")
    width = max(1, len(about.column_names))
    check_size((about.number_rows or 0) + 1, width)
    too_many = min(MAX_ROWS, MAX_CELLS // width) + 1  # not every file states its length
    with refused_if_damaged(kind):
        # The values that the file declares missing come as None.
        data, about = read(BytesIO(content), row_limit=too_many, output_format="dict")
    rows = max(map(len, data.values()), default=0)
    check_size(rows + 1, width)
    labels = [list(about.variable_value_labels.get(name, {}).items()) for name in data]
    yield {"names": [name or "" for name in data], "labels": labels}
    step = batch_rows(width)
    for start in range(0, rows, step):
        yield [values[start : start + step] for values in data.values()]
