"""How long the checks take on tables of several shapes: python -m tests.benchmarks.checks"""

import numpy as np

from bvdesk.tables.checks.catalogue import examined
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column, Table
from tests.benchmarks.timing import heading, row, seconds


def plain(rows, columns, rng):
    return [Column(f"x{at}", "number", rng.normal(size=rows)) for at in range(columns + 1)]


def suspicious(rows, columns, rng):
    """Subjects, a date, a stand-in, and whole numbers that might be codes."""
    who, days = np.arange(rows) // 10, np.arange(rows) % 10
    traits = [
        (rng.integers(10 + at % 7 * 50, size=rows)[who] + rng.integers(2, size=rows))
        for at in range(columns - 2)
    ]
    traits[0] = np.where(rng.random(rows) < 0.05, -999, traits[0])
    return [
        Column("unit", "number", 1.0 * who),
        Column("date", "date", 19000.0 + days),
        *(Column(f"x{at}", "number", 1.0 * one) for at, one in enumerate(traits)),
        Column("y", "number", rng.normal(size=rows)[who] + 0.3 * rng.normal(size=rows)),
    ]


def checking(kind, rows, columns):
    table = Table(tuple(kind(rows, columns, np.random.default_rng(0))))
    return seconds(lambda: examined(table, TableChoices()))


def main():
    checking(suspicious, 200, 5)  # loads the trees
    heading("table", "plain", "with subjects, dates and stand-ins")
    for rows, columns in (
        (1_000, 10),
        (100_000, 10),
        (1_000_000, 10),
        (2_000_000, 25),
        (10_000, 5_000),
        (70, 20_000),
    ):
        row(
            f"{rows:,} × {columns:,}",
            *(f"{checking(kind, rows, columns):.2f} s" for kind in (plain, suspicious)),
        )


if __name__ == "__main__":
    main()
