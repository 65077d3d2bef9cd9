"""A table's aims, checked against its target."""

from dataclasses import dataclass

import numpy as np

from bvdesk.errors import InputError, folded, quoted, suggestion
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.settings import Aims

RARE_SHARE = 0.2


@dataclass(frozen=True)
class Sought:
    """The class that is to be found."""

    positive: int
    miss_cost: float | None
    leads: bool  # whether finding it, and not the loss, ranks the learners

    @property
    def threshold(self) -> float:
        """Above this probability, an alarm costs less than staying silent."""
        return 1 / (1 + (self.miss_cost or 1))


def check_scale(aims: Aims, dataset: Dataset) -> None:
    if aims.scale and (dataset.classes or dataset.y.min() <= 0):
        has = "has classes" if dataset.classes else f"goes down to {dataset.y.min():g}"
        reason = f'"log" needs a target above 0, but {quoted(dataset.target_name)} {has}.'
        raise InputError(reason, ("problem", "scale"))


def sought_in(dataset: Dataset, aims: Aims) -> Sought | None:
    """One is sought if the aims say so, or if one of two classes is rare."""
    names, is_asked = dataset.classes or (), aims.positive is not None or aims.miss_cost is not None
    if not names:
        if is_asked:
            key = "miss_cost" if aims.positive is None else "positive"
            raise InputError(
                f"is for classes, but {quoted(dataset.target_name)} is a quantity.", ("problem", key)
            )
        return None
    shares = np.bincount(dataset.y, minlength=len(names)) / len(dataset)
    if aims.positive is not None:
        positive = _position(aims.positive, names)
    elif len(names) == 2:
        positive = int(shares[1] <= shares[0])
    elif is_asked:
        raise InputError(
            f"must be given with a miss_cost, since there are {len(names)} classes.", ("problem", "positive")
        )
    else:
        return None
    is_rare = bool(shares[positive] < RARE_SHARE) and not dataset.design.is_balanced
    return (
        Sought(positive, aims.miss_cost, is_rare or aims.miss_cost is not None)
        if is_asked or is_rare
        else None
    )


def _position(wanted: str, names: tuple[str, ...]) -> int:
    for spelt in (str, lambda name: folded(name).removesuffix(".0")):
        if spelt(wanted) in (known := [*map(spelt, names)]):
            return known.index(spelt(wanted))
    raise InputError(
        f"there is no class {quoted(wanted)}. {suggestion(wanted, names)}", ("problem", "positive")
    )
