"""Changes the values in a TOML text, and leaves its comments and its layout alone. Slow to import."""

import json
import re
from collections.abc import Mapping, MutableMapping
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable, Table

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'{3}.*?\'{3,5}|"(?:\\.|[^"\\\n])*"|\'[^\'\n]*\'|(#[^\n]*)''', re.DOTALL
)

# tomlkit gives the comments above a table's header to the table before. While it edits, they stand below it.
_MOVED = "#↑"
_HEADER = r"([ \t]*\[\[?[\w. ]+\]\]?[ \t]*(?:#[^\n]*)?\r?\n)"
_COMMENTS_ABOVE = re.compile(rf"^((?:[ \t]*#[^\n]*\n){{1,200}}+){_HEADER}", re.MULTILINE)
_COMMENTS_BELOW = re.compile(rf"^{_HEADER}((?:{_MOVED}[^\n]*\n)++)", re.MULTILINE)


def edited(text: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """`old` is what the text means, with its defaults. Only what differs in `new` is written."""
    document = tomlkit.parse(_COMMENTS_ABOVE.sub(_moved_below, text))
    _edit_table(document, old, new)
    result = _COMMENTS_BELOW.sub(_moved_above, tomlkit.dumps(document))
    # A comment goes with the key or table that it stood in, but nobody asked for it to go.
    lost = [comment for comment in comments_in(text) if comment not in result]
    return "\n".join([result.rstrip("\n"), "", *lost, ""]) if lost else result


def _moved_below(match: re.Match[str]) -> str:
    return match[2] + re.sub(r"(?m)^(?=.)", _MOVED, match[1])


def _moved_above(match: re.Match[str]) -> str:
    return re.sub(f"(?m)^{_MOVED}", "", match[2]) + match[1]


def comments_in(text: str) -> list[str]:
    return [match[1].rstrip() for match in _STRING_OR_COMMENT.finditer(text) if match[1]]


def _spelling(value: object) -> str:
    """Equal for equal values of equal types: 1 is not 1.0."""
    return json.dumps(value, sort_keys=True)


def _edit_table(table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    is_other_kind = old.get("kind") != new.get("kind")
    for key in [key for key in table if key not in new and (key in old or is_other_kind)]:
        del table[key]
    for key, value in new.items():
        if _spelling(old.get(key)) == _spelling(value) and not (is_other_kind and key not in table):
            continue
        if key in table and isinstance(value, Mapping) and isinstance(old.get(key), Mapping):
            _edit_table(table[key], old[key], value)
        elif isinstance(table.get(key), AoT):
            _edit_tables(table[key], old[key], value)
        elif isinstance(value, Mapping) and isinstance(table, Table | InlineTable):
            table[key] = _inline(value)
        else:
            table[key] = value


def _inline(values: Mapping[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(
        {key: _inline(value) if isinstance(value, Mapping) else value for key, value in values.items()}
    )
    return table


def _edit_tables(tables: AoT, old: list[Any], new: list[Any]) -> None:
    """From the end, so that earlier positions stay as they are."""
    steps = SequenceMatcher(None, list(map(_spelling, old)), list(map(_spelling, new)), autojunk=False)
    for _, start, end, new_start, new_end in reversed(steps.get_opcodes()):
        kept = min(end - start, new_end - new_start)
        for position in reversed(range(start + kept, end)):
            del tables[position]
        for added in reversed(new[new_start + kept : new_end]):
            tables.insert(start + kept, tomlkit.table())
            _edit_table(tables[start + kept], {}, added)
        for offset in range(kept):
            _edit_table(tables[start + offset], old[start + offset], new[new_start + offset])
