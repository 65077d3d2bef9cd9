"""What lies inside one learning set's model: an ensemble's members, or a validation's folds."""

from dataclasses import dataclass

from bvdesk.engine.estimate import Row
from bvdesk.learners.ensembles.bagging import Committee
from bvdesk.learners.ensembles.forests import Forest
from bvdesk.learners.explanations import Criterion
from bvdesk.learning_set import Array


@dataclass(frozen=True)
class Members:
    """The first members of one learning set's ensemble."""

    size: int  # of the whole ensemble
    counts: Array  # (members, first rows): how often each member's sample holds each row
    curves: Array  # (members, display points, outputs)
    combined: Array  # (display points, outputs): the whole ensemble


@dataclass(frozen=True)
class Folds:
    """The first folds of one learning set's validation."""

    count: int  # of all its folds
    rows: Array  # those that the masks cover: all, or an even choice
    learning: Array  # (folds, rows) mask
    held_out: Array  # (folds, rows) mask
    scores: Array  # (folds, candidates): the mean loss on the held-out rows
    criterion: Criterion  # over all the folds
    curves: Array | None  # (folds, display points, outputs): the chosen candidate, as each fold fits it


def is_ensemble(row: Row) -> bool:
    return row.group is not None and isinstance(row.settings, Committee | Forest)


def is_validation(row: Row) -> bool:
    return row.selection is not None and row.selection.by in ("holdout", "kfold", "loo")
