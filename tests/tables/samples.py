"""The clean sample table, and ways to read a table given as text."""

import csv
from datetime import date
from pathlib import Path

import numpy as np

from bvdesk.findings import sentences
from bvdesk.tables.dataset import choose
from bvdesk.tables.reading import read_table
from bvdesk.tables.settings import TableChoices

INPUTS = Path(__file__).parent / "inputs"
CLEAN = (INPUTS / "clean.csv").read_text(encoding="utf-8")
HEADER, *ROWS = csv.reader(CLEAN.splitlines())


def table_of(path, **choices):
    return read_table(path, TableChoices.parse(choices))


def dataset_of(path, **choices):
    return choose(table_of(path, **choices), TableChoices.parse(choices))


def joined(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def day(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


def said(result):
    return "\n".join(warnings_in(result))


def assert_is_clean(dataset):
    """Compares with what Python's own csv module and float() make of the clean file."""
    towns = list(dict.fromkeys(row[3] for row in ROWS))
    np.testing.assert_allclose(dataset.y, [float(row[0]) for row in ROWS], rtol=1e-12)
    expected = [[float(size), float(age), towns.index(town)] for _price, size, age, town in ROWS]
    np.testing.assert_allclose(dataset.x, expected, rtol=1e-12)


def warnings_in(holder):
    """All the sentences of a table, a dataset or a column."""
    return tuple(sentences(getattr(holder, "findings", ()), holder.remarks))
