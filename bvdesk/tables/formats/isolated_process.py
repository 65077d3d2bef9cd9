"""The process that reads a Parquet, SPSS or Stata file, from its standard input.

It prints lines of JSON: the names and value labels, then batches of values. A refusal is the last line.
"""

import json
import sys
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from bvdesk.errors import InputError

KINDS = {"Parquet": "a Parquet file", "SPSS": "an SPSS file", "Stata": "a Stata file"}


def _messages(content: bytes, format_name: str) -> Iterator[object]:
    if format_name == "Parquet":
        from bvdesk.tables.formats.parquet import parquet_messages

        return parquet_messages(content, KINDS[format_name])
    from bvdesk.tables.formats.statistical import statistical_messages

    return statistical_messages(content, KINDS[format_name], is_spss=format_name == "SPSS")


def _for_json(value: object) -> object:
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return [] if isinstance(value, bytes) else str(value)  # bytes are left out, as lists are


def _main() -> None:
    try:
        for message in _messages(sys.stdin.buffer.read(), sys.argv[1]):
            print(json.dumps(message, default=_for_json))
    except InputError as error:
        print(json.dumps({"refusal": error.reason}))
    except MemoryError:
        print(json.dumps({"refusal": "The file does not fit in memory. Save a part of it."}))


if __name__ == "__main__":
    _main()
