"""The process that reads a Parquet, SPSS or Stata file from its standard input, and what it sends back.

It prints a line of JSON, with a refusal or with the grid's description. Each column's bytes follow.
This is no pickle, since a library that is reading a stranger's file may write to the same stream.
"""

import json
import sys
from dataclasses import asdict
from io import BytesIO
from typing import BinaryIO

import numpy as np

from bvdesk.errors import InputError
from bvdesk.tables.grid.cells import Cells, Declared, Grid
from bvdesk.tables.grid.stored_values import Stored

KINDS = {"Parquet": "a Parquet file", "SPSS": "an SPSS file", "Stata": "a Stata file"}


def _read(content: bytes, format_name: str, encoding: str | None) -> Grid:
    if format_name == "Parquet":
        from bvdesk.tables.formats.parquet import parquet_grid

        return parquet_grid(content)
    from bvdesk.tables.formats.statistical import spss_grid, stata_grid

    return (spss_grid if format_name == "SPSS" else stata_grid)(content, KINDS[format_name], encoding)


def _send(grid: Grid, output: BinaryIO) -> None:
    texts = [grid.cells.column(at).encode() for at in range(len(grid.names))]
    head = {
        "names": grid.names,
        "rows": len(grid.cells.lines),
        "lengths": list(map(len, texts)),
        "declared": list(map(asdict, grid.declared.values())),
        "precisions": [(at, stored.precision) for at, stored in grid.stored.items()],
        "left_out": list(grid.left_out),
        "remarks": grid.remarks,
    }
    output.writelines([json.dumps(head).encode(), b"\n", *texts])
    for stored in grid.stored.values():
        output.writelines([stored.kinds.tobytes(), stored.values.tobytes()])


def received(output: bytes) -> Grid:
    stream = BytesIO(output)
    head = json.loads(stream.readline())
    if "refusal" in head:
        raise InputError(head["refusal"], tuple(head["field"]))
    rows, cells = head["rows"], Cells(len(head["names"]))
    cells.add_joined([stream.read(length).decode() for length in head["lengths"]], rows, 1)
    declared = {at: Declared(**one) for at, one in enumerate(head["declared"])}
    grid = Grid(
        head["names"], cells, None, head["remarks"], declared, set(head["left_out"]), is_written=False
    )
    for at, precision in head["precisions"]:
        kinds = np.frombuffer(stream.read(rows), np.uint8)
        grid.stored[at] = Stored(kinds, np.frombuffer(stream.read(8 * rows), np.float64), precision)
    return grid


def _main() -> None:
    format_name, encoding = sys.argv[1:]
    try:
        _send(_read(sys.stdin.buffer.read(), format_name, encoding or None), sys.stdout.buffer)
    except InputError as error:
        print(json.dumps({"refusal": error.reason, "field": error.field}))
    except MemoryError:
        print(json.dumps({"refusal": "The file does not fit in memory. Save a part of it.", "field": ()}))


if __name__ == "__main__":
    _main()
