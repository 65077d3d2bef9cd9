"""Parquet files, through arro3. This runs in `isolated_process`."""

from collections.abc import Iterator
from io import BytesIO

from arro3.core import DataType, RecordBatch
from arro3.io import read_parquet

from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.limits import batch_rows, check_size, check_unpacked


def parquet_messages(content: bytes, kind: str) -> Iterator[object]:
    with refused_if_damaged(kind):
        names = read_parquet(BytesIO(content)).schema.names
    check_size(1, len(names))
    # Unpacking is far quicker than converting, so that a file beyond the limits is refused at once.
    rows = size = 0
    for batch in _batches(content, len(names), kind):
        rows, size = rows + batch.num_rows, size + batch.nbytes
        check_size(rows + 1, len(names))
        check_unpacked(size)
    yield {"names": names, "labels": []}
    for batch in _batches(content, len(names), kind):
        with refused_if_damaged(kind):
            columns = [column.to_pylist() for column in batch.columns]
        for field, values in zip(batch.schema.types, columns, strict=True):
            if DataType.is_dictionary(field):  # so far, each of its labels has counted once
                size += sum(len(value) for value in values if isinstance(value, str))
                check_unpacked(size)
        yield columns


def _batches(content: bytes, width: int, kind: str) -> Iterator[RecordBatch]:
    with refused_if_damaged(kind):
        yield from read_parquet(BytesIO(content), batch_size=min(1024, batch_rows(width)))
