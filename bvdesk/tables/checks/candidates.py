"""What the checks of the split share: a way in which rows may depend on each other, and names that hint at
one.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence, is_whole
from bvdesk.tables.roles import words_of
from bvdesk.tables.table import Column

_SUBJECT = re.compile(
    r"(.* )?(id|identifier|subject|subj|patient|participant|person|user|customer|speaker|animal|site|batch)"
    r"( ?(id|no|nr|number|code|name))?|id .*|.*[^aeiou ]id|group|name"
)
_TIME = re.compile(
    r"(.* )?(date|datetime|timestamp|time|year|yr|quarter|month|week|day|period|wave|visit|session|step|t)"
    r"( (no|nr|number|index))?"
)
_NO_MOMENT = re.compile(r"birth|\b(born|dob|built|of day|of week)\b")  # these are measurements


@dataclass(frozen=True, eq=False)
class Candidate:
    """Blocks of rows that a cautious split would keep together."""

    kind: Literal["group", "time", "duplicates"]  # also the code of its finding
    settings: dict[str, Any]  # the keys that ask for that split
    column: Column | None
    at: Array  # the rows to rehearse on
    folds: Array
    leads_from: float  # the ratio of errors from which the cautious answer is the main one
    is_panel: bool = False


def names_subject(column: Column) -> bool:
    return bool(_SUBJECT.fullmatch(words_of(column.name)))


def tells_time(evidence: Evidence, column: Column) -> bool:
    """By its type, its name, or values that are all years."""
    name = words_of(column.name)
    if column.type == "text" or _NO_MOMENT.search(name):
        return False
    if column.type == "date" or _TIME.fullmatch(name):
        return True
    values = evidence.values(column, evidence.sample)
    return bool((values >= 1800).all() and (values <= 2100).all()) and is_whole(values)
