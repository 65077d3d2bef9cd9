"""JSON records: a list of objects, an object that holds one such list, or one object on each line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.tables.formats.stored import column_of_cells, stored_grid
from bvdesk.tables.grid.cells import Grid
from bvdesk.tables.limits import check_size

Record = dict[str, Any]
_START = re.compile(r'\s*+(\[\s*+[\[{\]]|\{\s*+("(?:[^"\\]|\\.)*+"\s*+:|\}))')
_SPACE = re.compile(r"\s*")
_BETWEEN_ITEMS = re.compile(r"\s*(?:(?P<end>\]\s*\Z)|,\s*)")


def is_json(text: str) -> bool:
    return _START.match(text) is not None


def json_grid(text: str) -> Grid:
    records: list[Record] = []
    keys: dict[str, None] = {}
    remarks: list[str] = []
    try:
        for item in _items(text.rstrip(), remarks):
            checkpoint()
            if not isinstance(item, dict):
                raise _not_records()
            records.append(dict(_flattened(item)))
            keys.update(dict.fromkeys(records[-1]))
            check_size(len(records) + 1, len(keys))
    except RecursionError:
        raise InputError("The JSON is nested too deeply for a table. Save it as CSV.") from None
    columns = []
    for key in keys:
        checkpoint()
        columns.append(column_of_cells(_encodable(key), [_encodable(record.get(key)) for record in records]))
    grid = stored_grid(columns, len(records))
    grid.remarks += remarks
    return grid


def _items(text: str, remarks: list[str]) -> Iterator[object]:
    """A list is decoded item by item, so that one beyond the limits is refused before it is all loaded."""
    position = _after_space(text, 0)
    if text[position] == "[":
        yield from _list_items(text, _after_space(text, position + 1))
        return
    first, position = _value_at(text, position)
    if position == len(text):
        key = _key_of_records(first)
        remarks.append(f"The records under {quoted(_encodable(key))} are read.")
        yield from first[key]
        return
    yield first
    while position < len(text):
        item, position = _value_at(text, _after_space(text, position))
        yield item


def _list_items(text: str, position: int) -> Iterator[object]:
    if text.startswith("]", position):
        raise InputError("The JSON list is empty.")
    while True:
        item, position = _value_at(text, position)
        yield item
        between = _BETWEEN_ITEMS.match(text, position)
        if between is None:
            raise _invalid(json.JSONDecodeError("Expecting a comma, or ] and the end", text, position))
        if between["end"]:
            return
        position = between.end()


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _value_at(text: str, position: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except ValueError as error:
        raise _invalid(error) from None


def _checked(record: Record) -> Record:
    checkpoint()
    return record


_DECODER = json.JSONDecoder(object_hook=_checked)


def _key_of_records(document: Record) -> str:
    if "learners" in document or {"format", "experiment", "loss"} <= document.keys():
        raise InputError(
            "This JSON holds an experiment or its results, not a table. Open the .toml or .bvdesk file."
        )
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    keys = [key for key, value in lists.items() if isinstance(value[0], dict)]
    if len(keys) != 1:
        raise _not_records()
    return keys[0]


def _flattened(record: Record, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Gives "home.town" for the key "town" of an object under "home".

    `pandas.json_normalize` would reorder the columns, and round large whole numbers beside a gap.
    """
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _encodable(value: Any) -> Any:
    """JSON can spell half of a surrogate pair, which no file could later hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _invalid(error: ValueError) -> InputError:
    return InputError(f"The file is not valid JSON: {quoted(error, 100)}.")


def _not_records() -> InputError:
    return InputError(
        'The JSON is not one list of records, such as [{"x": 1, "y": 2}, …]. '
        'Save it in that form (in pandas, orient="records"), or as CSV.'
    )
