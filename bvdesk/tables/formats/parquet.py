"""Parquet files, through arro3. fastparquet is smaller, but a damaged file can crash it."""

from collections.abc import Iterator
from io import BytesIO

from arro3.core import RecordBatch
from arro3.io import read_parquet

from bvdesk.cancellation import checkpoint
from bvdesk.tables.formats.cells import Grid
from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.formats.stored import Batch, batch_rows, stored_grid
from bvdesk.tables.limits import check_size, check_unpacked

_KIND = "a Parquet file"
_PANDAS_INDEX = "__index_level_"


def parquet_grid(content: bytes) -> Grid:
    with refused_if_damaged(_KIND):
        names = read_parquet(BytesIO(content)).schema.names
    check_size(1, len(names))
    # Unpacking is far quicker than converting, so that a file beyond the limits is refused at once.
    rows = size = 0
    for batch in _batches(content, len(names)):
        rows, size = rows + batch.num_rows, size + batch.nbytes
        check_size(rows + 1, len(names))
        check_unpacked(size)
    grid = stored_grid(names, map(_values, _batches(content, len(names))))
    for at, name in enumerate(names):
        if name.startswith(_PANDAS_INDEX):
            grid.left_out.add(at)
            grid.warnings.append(f'Left out "{name}": it is the unnamed index that pandas writes.')
    return grid


def _batches(content: bytes, width: int) -> Iterator[RecordBatch]:
    with refused_if_damaged(_KIND):
        for batch in read_parquet(BytesIO(content), batch_size=min(1024, batch_rows(width))):
            checkpoint()
            yield batch


def _values(batch: RecordBatch) -> Batch:
    with refused_if_damaged(_KIND):
        return [list(column.to_pylist()) for column in batch.columns]
