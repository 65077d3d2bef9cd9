"""How long the checks take on tables of several shapes: python -m tests.benchmarks.checks"""

from time import perf_counter

import numpy as np

from bvdesk.tables.checks.catalogue import findings_of
from bvdesk.tables.checks.duplicates import fingerprints_of
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.design import PLAIN
from bvdesk.tables.table import Column


def evidence_of(rows, columns):
    """The worst case: every column is a suspect, and holds a stand-in."""
    rng = np.random.default_rng(0)

    def column(number):
        values = np.where(rng.random(rows) < 0.01, -999.0, rng.integers(10 + number * 50, size=rows))
        return Column(f"x{number}", "date" if number % 5 == 4 else "number", values)

    target = Column("y", "number", rng.normal(size=rows))
    return Evidence(tuple(map(column, range(columns))), (), target, np.arange(rows), False, PLAIN)


def main():
    print("| table | checks |\n|---|--:|")
    for rows, columns in ((1_000, 10), (100_000, 10), (2_000_000, 25), (10_000, 5_000)):
        evidence = evidence_of(rows, columns)
        fingerprints = fingerprints_of((one.values for one in evidence.inputs), rows)
        start = perf_counter()
        findings_of(evidence, fingerprints)
        print(f"| {rows:,} × {columns:,} | {perf_counter() - start:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
