"""What the checks decided about a table: a plain value, which saved work holds."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from bvdesk.findings import Finding
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column, Table, as_categories


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


class Alternative(_Value):
    """Another question that the user may have meant."""

    assumes: str  # to follow "for", as "a known Chick" does
    settings: dict[str, Any]  # the table's keys that make it the main one


class Verdict(_Value):
    """It never overrules a choice of the user's. Columns are given by name."""

    split: dict[str, Any] = {}  # the table's keys that say how rows are split, unless they are shuffled
    set_aside: dict[str, str] = {}  # with the reason
    gaps: dict[str, list[float]] = {}  # values that count as missing
    codes: list[str] = []  # numbers that count as categories
    assumes: str = ""  # what the main answer does, if another split gives another
    others: list[Alternative] = []
    findings: list[Finding] = []
    sentence: str = ""  # what was chosen, if anything

    @property
    def changes(self) -> dict[str, Any]:
        """All of it that bears on the numbers."""
        return self.model_dump(include={"split", "set_aside", "gaps", "codes"}, exclude_defaults=True)

    def choices(self, chosen: TableChoices) -> TableChoices:
        return chosen.amended(self.split) if self.split else chosen

    def cleaned(self, table: Table) -> Table:
        if not (self.gaps or self.codes):
            return table
        return replace(table, columns=tuple(map(self._cleaned, table.columns)))

    def _cleaned(self, column: Column) -> Column:
        if gaps := self.gaps.get(column.name):
            column = replace(column, values=np.where(np.isin(column.values, gaps), np.nan, column.values))
        return as_categories(column) if column.name in self.codes else column


NOTHING_FOUND = Verdict.model_construct()
