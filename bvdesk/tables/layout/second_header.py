"""Recognises a second row of the header: units, or a survey's questions or options."""

import re
from collections import Counter
from collections.abc import Sequence

from bvdesk.tables.grid.cells import Row
from bvdesk.tables.layout.header import MOST_TITLES, Pattern, filled

_PROMPT = re.compile(r'.[?？:]$|^(Open-Ended )?Response$|^\{"ImportId"')
_NO_OPTION = ("Response", "Open-Ended Response")
_FEWEST_ROWS = 6  # to tell that answers repeat
_COLUMNS_JUDGED = 60


def header_with_options(
    sample: Sequence[Row], pattern: Pattern, is_first: bool
) -> tuple[int, list[str]] | None:
    """If questions span the columns of their options: the header's place in the sample, and the names."""
    for at in range(min(1 if is_first else MOST_TITLES, len(sample) - 2)):
        (line, questions), (next_line, options) = sample[at : at + 2]
        if pattern.count(questions)[0]:
            return None
        blanks = [""] * pattern.width
        pairs = [
            (one.strip(), other.strip())
            for one, other in zip(questions + blanks, options + blanks, strict=False)
        ]
        pairs = pairs[: pattern.width]
        if next_line == line + 1 and filled(questions) > 1 and _are_options(pairs, sample[at + 2 :], pattern):
            return at, _joined(pairs)
    return None


def _joined(pairs: Sequence[tuple[str, str]]) -> list[str]:
    names, question = [], ""
    for asked, option in pairs:
        question = asked or (question if option else "")
        names.append(" - ".join(filter(None, [question, "" if option in _NO_OPTION else option])))
    return names


def _are_options(pairs: Sequence[tuple[str, str]], below: Sequence[Row], pattern: Pattern) -> bool:
    def answers(at: int) -> list[str]:
        return [row[at].strip() for _line, row in below if at < len(row)]

    if any(not any(pair) and any(answers(at)) for at, pair in enumerate(pairs)):
        return False
    has_values = pattern.count([option for _asked, option in pairs])[0]
    prompts = [at for at, (asked, option) in enumerate(pairs) if asked and option in _NO_OPTION]
    if prompts:
        is_new = all(pairs[at][1] not in answers(at) for at in prompts)
        return is_new and not (pairs[0][1] and has_values)
    askeds, options = zip(*pairs, strict=True)
    if all(options) and len(set(options)) < len(pairs) and len(set(filter(None, askeds))) < len(pairs):
        # As pandas writes them: the lower names repeat, and only the upper ones tell them apart.
        return bool(pattern.numeric) and not has_values and len(set(_joined(pairs))) == len(pairs)
    # Otherwise some columns have only the upper name, and some only the lower.
    upper = [at for at, (asked, option) in enumerate(pairs) if asked and not option]
    lower = [at for at, (asked, option) in enumerate(pairs) if option and not asked]
    is_spanning = bool(lower and upper) and all(at and pairs[at - 1][1] for at in lower)
    is_title = upper == [0] and not any(asked for asked, _option in pairs[2:])
    return is_spanning and not is_title and not has_values


def describes_columns(cells: Sequence[str], below: Sequence[Row], pattern: Pattern) -> bool:
    values, words = pattern.count(cells)
    if values:
        return False
    has_no_units = not "".join(cells).strip("-–— ")
    gives_units = has_no_units or (words > 0 and len(pattern.numeric) > 1)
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
