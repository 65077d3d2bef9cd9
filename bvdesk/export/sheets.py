"""An estimate as tables, in no format's terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Protocol

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.intervals import Interval
from bvdesk.decomposition.losses.catalogue import suited_losses
from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.sweep import Position
from bvdesk.engine.warnings import warnings_of
from bvdesk.figures.scene import swept_title
from bvdesk.figures.wording import UNKNOWN, duration, number, term_text, with_interval
from bvdesk.learning_set import Array
from bvdesk.lessons.lesson import Published
from bvdesk.parameters import show_value, spelt
from bvdesk.tables.wording import counted

Cell = str | int | float | Interval | None
CELLS_AT_ONCE = 100_000

_MEASURES = {
    "tests": ("splits", "The mean number of splits (test nodes), over all the model's trees."),
    "root_input_share": (
        "same root",
        "The share of learning sets whose tree tests the most usual input first.",
    ),
    "root_threshold_sd": ("threshold sd", "The standard deviation of the root's threshold on that input."),
    "iterations": ("iterations", "The mean number of training iterations behind the model that was kept."),
    "ln_lambda": ("chosen ln λ", "The mean of the penalty that the evidence chose."),
    "nonzero": (
        "terms kept",
        "The mean number of weights that the lasso left other than 0, the constant apart.",
    ),
    "noise_level": ("chosen noise", "The mean of the noise level that was tuned on held-out rows."),
}


@dataclass(frozen=True)
class Heading:
    """A column of a sheet."""

    key: str  # for programs
    title: str  # for people
    help: str = ""
    is_text: bool = False
    is_exact: bool = False  # 1.0 is not 1
    is_setting: bool = False  # its numbers were chosen, and so are not rounded


_BASELINE = Heading("baseline", "baseline", "The error of the best constant, which ignores the inputs.")


class Lines(Protocol):
    """A sheet's rows, which may be made only as they are read."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Sequence[Cell]]: ...


@dataclass(frozen=True)
class Sheet:
    """A table of cells with its notes and warnings, which any format can write."""

    name: str
    headings: Sequence[Heading]
    rows: Lines
    notes: Sequence[str] = ()  # what was measured, and how
    warnings: Sequence[str] = ()

    @property
    def is_by_case(self) -> bool:
        """Whether its lines are test cases, whose terms have no intervals."""
        return self.name in ("Pointwise", "Cases", "Predictions")

    def shown(self, cell: Cell, column: int) -> str:
        """A cell as people read it."""
        # The pointwise sheet's keys include the user's own column names, which mean nothing here.
        heading = self.headings[column]
        key = "" if self.is_by_case else heading.key
        if isinstance(cell, Interval):
            return term_text(key, cell) if self.name == "Results" else with_interval(cell)
        if isinstance(cell, float) and not heading.is_setting:
            if key == "root_input_share":
                return f"{cell:.0%}"
            return duration(cell) if key == "seconds" else number(cell)
        return UNKNOWN if cell is None else show_value(cell, heading.is_exact)

    def shown_rows(self) -> Iterator[list[str]]:
        return ([self.shown(cell, column) for column, cell in enumerate(row)] for row in self.rows)

    def flat(self) -> tuple[list[str], Iterator[list[str | int | float | None]]]:
        """For programs: an interval becomes three columns of full precision, and an unknown number None."""
        wide_keys = {*TERM_TITLES, _BASELINE.key, "error_at_2", "error_at_4"}
        has_interval = [heading.key in wide_keys and not self.is_by_case for heading in self.headings]
        keys = [
            heading.key + ending
            for heading, wide in zip(self.headings, has_interval, strict=True)
            for ending in (("", "_low", "_high") if wide else ("",))
        ]
        rows = (
            [
                None if isinstance(value, float) and not isfinite(value) else value
                for cell, wide in zip(row, has_interval, strict=True)
                for value in (
                    vars(cell).values() if isinstance(cell, Interval) else [cell] * (3 if wide else 1)
                )
            ]
            for row in self.rows
        )
        return keys, rows


def results_sheet(estimate: Estimate, published: Sequence[Published] = ()) -> Sheet:
    rows = estimate.rows
    parts = {part for row in rows for part in row.parts}
    known = set().union(*(row.terms for row in rows), *(row.measures for row in rows))
    terms = [
        term
        for term in TERM_TITLES
        if term in known
        and (term != "bias2_plus_noise" or term in parts or any(term in entry.terms for entry in published))
    ]
    measures = [name for name in _MEASURES if name in known]
    headings = [*row_headings(estimate), *(_term_heading(estimate, term) for term in terms)]
    cells = [[*row_cells(estimate, row), *map(row.terms.get, terms)] for row in rows]
    if any(row.baseline for row in rows):
        headings.append(_BASELINE)
        cells = [[*own, row.baseline] for row, own in zip(rows, cells, strict=True)]
    if published:
        quoted_terms = [term for term in TERM_TITLES if any(term in entry.terms for entry in published)]
        listed = " / ".join(estimate.decomposition.term_title(term) for term in quoted_terms)
        place = len(row_headings(estimate))
        headings.insert(
            place, Heading("published", "published", f"The source's own figures: {listed}.", True)
        )
        for row, own in zip(rows, cells, strict=True):
            own.insert(place, _published_text(row, published, quoted_terms))
    headings += [Heading(name, *_MEASURES[name]) for name in measures]
    headings += [
        Heading("learning_sets", "sets", "How many learning sets were used."),
        Heading("failed", "failed", "Fits that raised an error or gave no number. They are left out."),
        Heading("seconds", "time", "Spent fitting and predicting. Values fitted together share their time."),
    ]
    for row, own in zip(rows, cells, strict=True):
        own += [*map(row.measures.get, measures), row.sets, row.failed, row.seconds]
    return Sheet("Results", headings, cells, [setting_sentence(estimate)], warnings_of(estimate))


def differences_sheet(estimate: Estimate) -> Sheet:
    pairs = estimate.differences()
    terms = [
        term for term in ("error", *estimate.rows[0].parts) if all(term in row.terms for row in estimate.rows)
    ]
    terms = [term for term in terms if term != "noise"]
    headings = [*row_headings(estimate), Heading("minus", "minus", is_text=True)]
    headings += [_term_heading(estimate, term) for term in terms]
    cells = [
        [*row_cells(estimate, row, row.position.filled_from(base.position)), base.learner]
        + [row.minus(base, term) for term in terms]
        for row, base in pairs
    ]
    return Sheet(
        "Differences",
        headings,
        cells,
        [f"Paired differences: both learners saw the same {'sets and ' * bool(estimate.plan)}test cases."],
    )


def pointwise_sheet(estimate: Estimate, focused: Row) -> Sheet:
    """Every row whose test cases have the same columns as the focused one's."""

    def keys(row: Row) -> list[str]:
        return [
            *(name for name, _, _ in _case_columns(row)),
            *row.pointwise,
            *[""] * bool(row.source.row_count),
        ]

    wanted = keys(focused)
    rows = [row for row in estimate.rows if keys(row) == wanted]
    headings = [*row_headings(estimate), *(Heading(name, name) for name, _, _ in _case_columns(focused))]
    headings += [_term_heading(estimate, term) for term in focused.pointwise]
    if focused.source.row_count:  # last, and never under the name of one of the user's columns
        for key in ("row", "label"):
            while key in wanted:
                key = f"case {key}"
            headings.append(Heading(key, key, is_setting=True))
    warnings = warnings_of(estimate)
    if left_out := len(estimate.rows) - len(rows):
        warnings.append(f"Left out, for having other columns: {counted(left_out, 'row')} of results.")
    return Sheet("Pointwise", headings, _CaseRows(estimate, rows), [setting_sentence(estimate)], warnings)


def _case_columns(row: Row) -> Iterator[tuple[str, Array, Sequence[str] | None]]:
    """Each column's name, its value at each test case and, for text, the labels that the values stand for."""
    source = row.source
    for position, values in enumerate(source.test_inputs.T):
        yield source.input_names[position], values, source.categories(position)
    if source.weights is not None:
        yield "relative weight", source.weights, None
    kind = "Bayes model" if source.knows_bayes_model else "observed"
    for title, outputs in ((kind, source.truth), ("average model", row.average_model)):
        for name, values in zip(source.class_names or (source.target_name,), outputs.T, strict=True):
            yield f"{title}: {name}", values, None


@dataclass(frozen=True)
class _CaseRows:
    """A line for each test case of each row, made as it is read: there may be many millions."""

    estimate: Estimate
    rows: Sequence[Row]

    def __len__(self) -> int:
        return sum(row.source.case_count for row in self.rows)

    def __iter__(self) -> Iterator[Sequence[Cell]]:
        for row in self.rows:
            lead = row_cells(self.estimate, row)
            columns = [(values, labels) for _, values, labels in _case_columns(row)]
            columns += [(values, None) for values in row.pointwise.values()]
            if row.source.row_count:
                columns += [(row.source.case_rows, None), (row.source.case_labels(), None)]
            at_once = max(1, CELLS_AT_ONCE // len(columns))
            for start in range(0, row.source.case_count, at_once):
                checkpoint()
                cells = (_cells(values[start : start + at_once], labels) for values, labels in columns)
                yield from ([*lead, *line] for line in zip(*cells, strict=True))


def _cells(values: Array, labels: Sequence[str] | None) -> Sequence[Cell]:
    return [labels[int(code)] if isfinite(code) else None for code in values] if labels else values.tolist()


def setting_sentence(estimate: Estimate) -> str:
    """What the numbers were measured on. N is always shown, and on a table the task."""
    first = estimate.case_sets[0]
    task = f"regression of {first.target_name}"
    if first.class_names:
        task = f"classification of {first.target_name} into {len(first.class_names)} classes"
    if not estimate.origin.is_fitted_here:
        cases = f"{first.case_count:,} {'weighted ' * (first.weights is not None)}test cases"
        about = f"{task}, {cases}; {estimate.loss.title}"
        return f"{estimate.title}: {about}; the learning sets are taken as independent."
    seed, sources = estimate.plan.experiment.seed, estimate.plan.sources
    sizes = sorted({one.shape.learning_size for one in sources})
    about = f"N = {sizes[0]:,}" + (f" to {sizes[-1]:,}" if len(sizes) > 1 else "")
    if len({one.problem.kind for one in sources}) > 1 or len({one.input_names for one in sources}) > 1:
        return f"{len({repr(one.problem) for one in sources})} problems; {about}; seed {seed}."
    if first.row_count:
        protocol = f"{sources[0].protocol} protocol, " * (len({one.protocol for one in sources}) == 1)
        if len({tuple(one.design.phrases()) for one in sources}) == 1:
            protocol += "".join(f"{phrase}, " for phrase in first.design.phrases())
        inputs = counted(len(first.input_names), "input")
        if all(one.folds for one in sources):
            about += ", cross-validated"
        about = f"{task} from {inputs}, {first.row_count:,} rows; {protocol}{about}"
    elif first.has_inputs:
        about += f", {counted(first.case_count, 'test case')}"
    is_usual = estimate.loss is suited_losses(bool(first.class_names), 0)[0]
    return (
        f"{sources[0].problem.describe()}: {about}; {f'{estimate.loss.title}; ' * (not is_usual)}seed {seed}."
    )


def row_headings(estimate: Estimate) -> list[Heading]:
    swept = (
        Heading(axis.key, swept_title(estimate, axis.swept), is_exact=axis.swept.is_exact, is_setting=True)
        for axis in estimate.axes
    )
    return [Heading("learner", "learner", is_text=True), *swept]


def row_cells(estimate: Estimate, row: Row, position: Position | None = None) -> list[Cell]:
    cells: list[Cell] = [row.learner]
    for axis in estimate.axes:
        value = axis.value_at(position or row.position)
        is_word = axis.index_in(position or row.position) is not None and isinstance(value, bool | None)
        cells.append(show_value(value) if is_word else spelt(value))
    return cells


def _term_heading(estimate: Estimate, term: str) -> Heading:
    return Heading(term, estimate.decomposition.term_title(term), estimate.decomposition.term_meaning(term))


def _published_text(row: Row, published: Sequence[Published], terms: Sequence[str]) -> str | None:
    for entry in published:
        if (entry.learner, entry.sweep_value) == (
            row.learner,
            row.sweep_value,
        ) and row.position.across is None:
            return " / ".join(str(entry.terms.get(term, UNKNOWN)) for term in terms)
    return None
