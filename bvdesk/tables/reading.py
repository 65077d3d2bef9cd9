"""From a file to a `Table`."""

from pathlib import Path

import numpy as np

from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column, Table

TABLE_ENDINGS = (".csv",)


def read_table(path: Path, choices: TableChoices) -> Table:
    import pandas as pd

    columns = []
    for name, cells in pd.read_csv(path, sep=choices.separator or ",").items():
        if cells.dtype.kind in "if":
            columns.append(Column(str(name), "number", cells.to_numpy(float)))
        else:
            codes, labels = pd.factorize(cells)
            columns.append(Column(str(name), "text", np.where(codes < 0, np.nan, codes), tuple(labels)))
    return Table(tuple(columns))
