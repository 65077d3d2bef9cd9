"""Weka's ARFF files, dense or sparse. scipy's reader takes neither text attributes nor sparse rows."""

import re
from collections.abc import Iterator

from bvdesk.errors import InputError, quoted
from bvdesk.tables.grid.cells import Cells, Declared, Grid, lines_of
from bvdesk.tables.limits import check_size

_JAVA_DATE_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|.")
_DATE_FIELD_BY_SPELLING = {"yy": "%y", "M": "%m", "MM": "%m", "MMM": "%b", "EEEE": "%A"}
_DATE_FIELD_BY_LETTER = {
    java: f"%{python}" for java, python in zip("yMdDEHhmsSaZXz", "YBdjaHIMSfpzzZ", strict=True)
}
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|,)\s*+({_QUOTED}|[^,]*+)")
_SPARSE_VALUE = re.compile(rf"(?:^|,)\s*+(\d{{1,9}})\s+({_QUOTED}|[^,]*+)")
_START = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.IGNORECASE)
_DATE = re.compile(r"date\s+(.+)", re.IGNORECASE)
# Strictly, any % outside quotation marks starts a comment; but files do hold values such as 10%.
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=\d)%(?=\s*+(?:[,}}%]|$)))*+")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")


def is_arff(text: str) -> bool:
    return _START.match(text) is not None


def arff_grid(text: str) -> Grid:
    stripped = enumerate(map(_without_comment, lines_of(text)), 1)
    lines = ((number, line) for number, line in stripped if line)
    names, kinds = _attributes(lines)
    check_size(text.count("\n") - len(names) - text.count("\n%") - text.count("\n\n") - 2, len(names))
    # A sparse row leaves out zeros, and each nominal attribute's first value.
    omitted = [_values(kind.strip("{}"))[0] if kind.startswith("{") else "0" for kind in kinds]
    cells = Cells(len(names))
    weighted = False
    for number, line in lines:
        line, weights = _WEIGHT.subn("", line) if line.endswith("}") else (line, 0)
        weighted |= bool(weights)
        row = _sparse_row(number, line, omitted) if line.startswith("{") else _values(line)
        if len(row) != len(names):
            raise InputError(
                f"Line {number} has {len(row)} values for {len(names)} attributes: {quoted(line)}. "
                "Write ? for a missing value."
            )
        cells.add(number, row)
    remarks = ["The rows' weights are not used: every row counts once."] if weighted else []
    return Grid(names, cells, None, remarks, dict(enumerate(map(_declared, kinds))))


def _without_comment(line: str) -> str:
    before = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (before[0] if before else line).strip()


def _declared(kind: str) -> Declared:
    if date := _DATE.fullmatch(kind):
        return Declared(date_format=_python_date_format(_unquoted(date[1])))
    if kind.lower().startswith(("numeric", "real", "integer")):
        return Declared(type="number", decimal=".")
    return Declared(type="text" if kind.lower().startswith(("{", "string")) else None)


def _attributes(lines: Iterator[tuple[int, str]]) -> tuple[list[str], list[str]]:
    names: list[str] = []
    kinds: list[str] = []
    for number, line in lines:
        if line.lower().startswith("@data") and names:
            return names, kinds
        if line.lower().startswith("@relation"):
            continue
        attribute = _ATTRIBUTE.fullmatch(line)
        if attribute is None or attribute[2].lower().startswith("relational"):
            raise InputError(f"Line {number} does not declare a plain ARFF attribute: {quoted(line)}.")
        names.append(_unquoted(attribute[1]))
        kinds.append(attribute[2])
        check_size(1, len(names))
    raise InputError("The ARFF file has no @data line.")


def _values(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [_unquoted(value) for value in _VALUE.findall(line)]
    return line.split("," if "," in line else None) or [""]


def _sparse_row(number: int, line: str, omitted: list[str]) -> list[str]:
    row = omitted.copy()
    for position, value in _SPARSE_VALUE.findall(line.strip("{}")):
        if int(position) >= len(row):
            raise InputError(f"Line {number} names attribute {position}, but the last is {len(row) - 1}.")
        row[int(position)] = _unquoted(value)
    return row


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPED.get(escape[1], escape[1]), value[1:-1])
    return value


def _python_date_format(java: str) -> str | None:
    """Gives "%d.%m.%Y" for Java's "dd.MM.yyyy". None if Python cannot read dates in this format."""
    pieces, fields = [], []
    for part in _JAVA_DATE_PART.finditer(java):
        if not part[1]:
            pieces.append((part[0].strip("'") or "'").replace("%", "%%"))
            continue
        field = _DATE_FIELD_BY_SPELLING.get(part[0]) or _DATE_FIELD_BY_LETTER.get(part[1])
        if field is None or field in fields:
            return None
        pieces.append(field)
        fields.append(field)
    return "".join(pieces) if fields and not {"%z", "%Z"} <= set(fields) else None
