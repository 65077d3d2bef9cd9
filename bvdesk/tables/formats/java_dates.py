"""Translates a date format from Java's notation, which ARFF uses, into Python's."""

import re

_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|.")
_BY_SPELLING = {"yy": "%y", "M": "%m", "MM": "%m", "MMM": "%b", "EEEE": "%A"}
_BY_LETTER = {java: f"%{python}" for java, python in zip("yMdDEHhmsSaZXz", "YBdjaHIMSfpzzZ", strict=True)}


def python_date_format(java: str) -> str | None:
    """Gives "%d.%m.%Y" for "dd.MM.yyyy". None if Python cannot read dates in this format."""
    pieces, fields = [], []
    for part in _PART.finditer(java):
        if not part[1]:
            pieces.append((part[0].strip("'") or "'").replace("%", "%%"))
            continue
        field = _BY_SPELLING.get(part[0]) or _BY_LETTER.get(part[1])
        if field is None or field in fields:
            return None
        pieces.append(field)
        fields.append(field)
    return "".join(pieces) if fields and not {"%z", "%Z"} <= set(fields) else None
