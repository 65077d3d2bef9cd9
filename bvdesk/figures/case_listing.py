"""One row of results, case by case, under the user's own labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bvdesk.engine.estimate import Row
from bvdesk.errors import InputError, quoted
from bvdesk.figures.scene import Focus, Scene
from bvdesk.learning_set import Array


@dataclass(frozen=True, eq=False)
class CaseListing:
    """The columns of a list of test cases, and the orders that it can have."""

    row: Row

    @cached_property
    def columns(self) -> dict[str, Array]:
        """Each (cases,). With classes, `observed` and `average_model` hold class numbers, or NaN."""
        cases, average = self.row.source, self.row.average_model
        observed, predicted = cases.truth[:, 0], average[:, 0]
        if cases.class_names:
            observed = cases.truth.argmax(axis=1).astype(float)
            predicted = np.where(np.isnan(predicted), np.nan, average.argmax(axis=1))
        columns = {"row": cases.case_rows, "label": cases.case_labels()}
        columns |= {"observed": observed, "average_model": predicted, **self.row.pointwise}
        return columns | ({} if cases.weights is None else {"relative_weight": cases.weights})

    def named(self, key: str) -> Array:
        """A column, with the classes' names in place of their numbers."""
        values, names = self.columns[key], self.row.source.class_names
        if not names or key not in ("observed", "average_model"):
            return values
        return np.array([*names, None], object).take(np.nan_to_num(values, nan=-1).astype(int))

    def sort_key(self, focus: Focus) -> str:
        return focus.sort_by if focus.sort_by in self.columns else "error"

    def order(self, focus: Focus) -> Array:
        """The cases as the focus sorts them. Unknown values come last, and ties in the table's order."""
        values = self.named(self.sort_key(focus))
        if values.dtype == object:
            known = np.not_equal(values, np.array(None))
            ranks = np.full(len(values), np.nan)
            ranks[known] = np.unique(values[known], return_inverse=True)[1]
            values = ranks
        return np.lexsort((self.columns["row"], values if focus.sort_up else -values))

    def picked(self, focus: Focus) -> int:
        is_listed = focus.picked is not None and 0 <= focus.picked < self.row.source.case_count
        return int(focus.picked or 0) if is_listed else int(self.order(focus)[0])

    def name_of(self, case: int) -> str:
        """Such as "line 17". A label that is text speaks for itself."""
        label = self.columns["label"][case]
        if label is None:
            return f"row {self.columns['row'][case]}"
        return label if isinstance(label, str) else f"{self.row.source.label_name} {label}"


def picking(scene: Scene, row: object) -> Scene:
    """The scene with the case picked that stands at this position of the user's table."""
    if isinstance(row, bool) or not isinstance(row, int | np.integer):
        raise InputError(f"must be a row's position from 0, not {quoted(row)}.", ("row",))
    found = np.flatnonzero(scene.row.source.case_rows == row)
    if not found.size:
        raise InputError(f"{row} is no test case. The result's cases() lists those.", ("row",))
    return replace(scene, focus=scene.focus.changed(picked=int(found[0])))
