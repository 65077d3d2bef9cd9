"""What a fitted model can tell about itself."""

from dataclasses import dataclass

from bvdesk.learning_set import Array

# The facts that `Fit.measures` may report.
MEASURES = {
    "tests": "test nodes, over all trees of the model",
    "root_input": "the problem's input that a single tree tests first, counted from 0",
    "root_threshold": "that test's threshold, in the input's own units",
    "iterations": "training iterations behind the model that was kept",
    "unconverged": "1 if the optimiser stopped before it reached the optimum, else 0",
    "nonzero": "the weights that the lasso left other than 0, the constant apart",
    "chosen": "the position, among its values, of the one that a selection procedure picked",
    "ln_lambda": "the penalty that the evidence chose",
    "noise_level": "the noise level that dual perturb and combine chose",
}


@dataclass(frozen=True)
class Coefficients:
    """The weights of a linear model, with the names of their terms."""

    names: tuple[str, ...]  # "1", "x", "x²"
    values: Array  # (terms, outputs)
    about: str = ""  # what they are, if not plain weights
    axes: tuple[str, str] = ("term", "coefficient")  # what the names and the values are


@dataclass(frozen=True)
class TreeNodes:
    """A tree as parallel arrays over its nodes; node 0 is the root. A case goes left if x ≤ threshold."""

    input_names: tuple[str, ...]
    input: Array  # −1 at a leaf
    threshold: Array  # in the input's own units
    left: Array
    right: Array
    rows: Array  # how many learning rows reach the node
    value: Array  # (nodes, outputs)


@dataclass(frozen=True)
class Criterion:
    """What a selection procedure minimised on one learning set."""

    title: str  # "10-fold error"
    scores: Array  # one for each candidate; infinite where it is ineligible
    chosen: int


Explanation = Coefficients | TreeNodes | Criterion


@dataclass(frozen=True)
class RefittedModel:
    """The model of one learning set: its insides, and its (points, outputs) predictions on the display."""

    explanation: Explanation | None
    curve: Array | None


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
