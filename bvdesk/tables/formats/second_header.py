"""Recognises a row that describes the columns, below their names: units, or a survey's questions."""

import re
from collections import Counter
from collections.abc import Sequence

from bvdesk.tables.formats.cells import Row
from bvdesk.tables.formats.header import Pattern

_PROMPT = re.compile(r'.[?？:]$|^(Open-Ended )?Response$|^\{"ImportId"')
_FEWEST_ROWS = 6  # to tell that answers repeat
_COLUMNS_JUDGED = 60


def describes_columns(cells: Sequence[str], below: Sequence[Row], pattern: Pattern) -> bool:
    values, words = pattern.count(cells)
    if values:
        return False
    gives_units = words > 0 and len(pattern.numeric) > 1
    return gives_units or _asks_questions(cells, below, pattern)


def _asks_questions(cells: Sequence[str], below: Sequence[Row], pattern: Pattern) -> bool:
    """Questions never come back among the answers, and are worded unlike them."""
    if len(below) < _FEWEST_ROWS:
        return False
    unlike = []
    for at, cell in enumerate(cell.strip() for cell in cells[:_COLUMNS_JUDGED]):
        answers = Counter(row[at].strip() for _line, row in below if at < len(row))
        if not pattern.is_present(cell):
            continue
        if cell in answers:
            return False
        if at in pattern.numeric:
            unlike.append(True)
        elif len(answers) <= answers.total() / 2:
            longest = max(map(len, answers), default=0)
            unlike.append(bool(_PROMPT.search(cell)) or (" " in cell and len(cell) > longest))
    return len(unlike) > 1 and sum(unlike) > len(unlike) / 2
