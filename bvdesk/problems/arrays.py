"""The problem behind `bvdesk.decompose`: a target, and the positions of the rows of the user's own X."""

from typing import Literal

import numpy as np

from bvdesk.errors import InputError
from bvdesk.parameters import parameter
from bvdesk.problems.base import Problem, Sizes, Source
from bvdesk.problems.table_source import PROTOCOL_HELP, PositionSource, Protocol
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import Dataset


class Arrays(Problem):
    """Not in the catalogue: its table is one column, the target, which the store holds."""

    title = "Python arrays"
    summary = "Arrays that were handed to bvdesk.decompose."
    kind: Literal["arrays"] = "arrays"
    inputs: tuple[str, ...] = parameter((), "Inputs", "The names of the columns of X.")
    protocol: Protocol = parameter("disjoint", "Protocol", PROTOCOL_HELP)

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        table = tables.held
        if table is None or np.isnan(table.columns[0].values).any():
            raise InputError("These arrays lived in a Python session. Choose another problem.", ("problem",))
        target = table.columns[0]
        y = target.values.astype(np.int64) if target.labels else target.values
        no_inputs, categories = np.empty((len(y), 0)), (None,) * len(self.inputs)
        dataset = Dataset(
            no_inputs, y, self.inputs, categories, target.name, target.labels or None, table.warnings
        )
        source = PositionSource(self, dataset, self.protocol, sizes)
        source.table = table
        return source
