"""The process that reads an SPSS or Stata file, from its standard input.

It prints lines of JSON: a refusal, or else the names and value labels and then batches of values.
"""

import json
import sys
from collections.abc import Iterator
from io import BytesIO

from bvdesk.errors import InputError
from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.limits import MAX_CELLS, MAX_ROWS, check_size

KINDS = {"SPSS": "an SPSS file", "Stata": "a Stata file"}
_CELLS_PER_LINE = 50_000


def _messages(content: bytes, program: str) -> Iterator[object]:
    from pyreadstat import read_dta, read_sav

    read = read_sav if program == "SPSS" else read_dta
    with refused_if_damaged(KINDS[program]):
        _nothing, about = read(BytesIO(content), metadataonly=True, output_format="dict")
    width = max(1, len(about.column_names))
    check_size((about.number_rows or 0) + 1, width)
    too_many = min(MAX_ROWS, MAX_CELLS // width) + 1  # not every file states its length
    with refused_if_damaged(KINDS[program]):
        # The values that the file declares missing come as None.
        data, about = read(BytesIO(content), row_limit=too_many, output_format="dict")
    rows = max(map(len, data.values()), default=0)
    check_size(rows + 1, width)
    labels = [list(about.variable_value_labels.get(name, {}).items()) for name in data]
    yield {"names": [name or "" for name in data], "labels": labels}
    step = _CELLS_PER_LINE // width
    for start in range(0, rows, step):
        yield [values[start : start + step] for values in data.values()]


def _main() -> None:
    try:
        for message in _messages(sys.stdin.buffer.read(), sys.argv[1]):
            print(json.dumps(message, default=str))
    except InputError as error:
        print(json.dumps({"refusal": error.reason}))
    except MemoryError:
        print(json.dumps({"refusal": "The file does not fit in memory. Save a part of it."}))


if __name__ == "__main__":
    _main()
