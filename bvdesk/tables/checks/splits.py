"""Rehearses each way in which rows may depend on each other, and decides which answer leads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bvdesk.errors import quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.candidates import Candidate, names_subject
from bvdesk.tables.checks.copies import copy_candidates
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.checks.giveaways import class_giver
from bvdesk.tables.checks.outcome import Outcome
from bvdesk.tables.checks.rehearsal import LEAST_ROWS, Losses, rehearsed, usual_folds
from bvdesk.tables.checks.series import series_candidates
from bvdesk.tables.checks.subjects import subject_candidates
from bvdesk.tables.table import Column
from bvdesk.tables.verdict import Alternative

MATTERS = 1.5  # the ratio of errors from which both answers are given
AS_TELLING = 0.6  # of the near copies' ratio, from which a column names them
OVERLAP = 0.1  # of a test table's rows
_KINDS = ("group", "time", "duplicates")  # in the order in which they lead


@dataclass(frozen=True)
class _Tried:
    """A candidate whose split matters, in the user's words."""

    candidate: Candidate
    ratio: float
    leads: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.candidate.column.name,) if self.candidate.column else ()

    @property
    def words(self) -> tuple[str, str, str]:
        """Which rows are alike, what the cautious answer is for, and what the shuffled one is for."""
        name = "".join(self.columns)
        if self.candidate.kind == "duplicates":
            return (
                "Many rows are copies or near copies of others",
                "a new kind of row",
                "a near copy of a known row",
            )
        if self.candidate.kind == "time":
            alike = (
                f"Rows that are close in {quoted(name)} are alike"
                if name
                else "Rows that follow each other are alike"
            )
            return alike, "later rows", "rows from the same period"
        if "split" in self.candidate.settings:
            return (
                f"Rows that share a prefix of {quoted(name)} are alike",
                f"a new {name} prefix",
                f"a known {name} prefix",
            )
        what = f"value of {name}" if "keep" in self.candidate.settings else name
        return f"Rows that share {quoted(name)} are alike", f"a new {what}", f"a known {what}"


def splits(evidence: Evidence) -> Iterator[Outcome]:
    if len(evidence) < LEAST_ROWS:
        return
    tried, choices, design = _rehearse(evidence), evidence.choices, evidence.design
    lead = next((one for one in tried if one.leads), None)
    if design.test_rows:
        yield from _about_test_table(evidence, [one for one in tried if one.leads])
    elif choices.split != "auto" or not design.structure.is_plain:
        if lead and (design.structure.is_plain or lead.candidate.column):
            yield _unheeded(evidence, lead, is_handled=False)
    else:
        yield from [_heeded(evidence, lead)] if lead else []
        # Near copies and the order of the rows mostly just show a subject or a time again.
        kinds = {lead.candidate.kind} if lead else set()
        for one in tried:
            if one.candidate.kind not in kinds and (one.columns or not kinds):
                kinds.add(one.candidate.kind)
                outcome = _unheeded(evidence, one, is_handled=True, is_shuffled=lead is None)
                other = Alternative(assumes=one.words[1], settings=dict(one.candidate.settings))
                yield replace(outcome, other=other, assumes="" if lead else one.words[2])


def _rehearse(evidence: Evidence) -> list[_Tried]:
    """Those that matter, in the order in which they would lead."""
    structure, giver = evidence.design.structure, class_giver(evidence)
    candidates = [] if structure.groups is not None else [*subject_candidates(evidence)]
    candidates += [] if structure.times is not None else series_candidates(evidence)
    candidates += copy_candidates(evidence) if structure.is_plain and giver is None else []
    usual: dict[bytes, Losses] = {}
    tried: list[_Tried] = []
    for one in candidates:
        leaves_no_input = "group" in one.settings and evidence.inputs == (one.column,)
        if (
            len(one.at) >= LEAST_ROWS
            and not leaves_no_input
            and (one.column is None or one.column is not giver)
        ):
            inputs = _with(evidence, one.column)
            if (key := one.at.tobytes() + bytes(len(inputs))) not in usual:
                usual[key] = rehearsed(evidence, inputs, one.at, usual_folds(evidence, one.at))
            cautious = rehearsed(evidence, inputs, one.at, one.folds)
            ratio = cautious.over(usual[key])
            # Small trees make poor use of a column's many values.
            if "group" in one.settings and one.column and one.column in inputs:
                ratio = max(ratio, cautious.over(cautious.knowing(evidence.values(one.column, one.at))))
            # Of a panel, people ask about later times as well as about new units.
            is_asked = "time" in one.settings and any(other.candidate.is_panel for other in tried)
            tried += [_Tried(one, ratio, ratio >= one.leads_from)] * (ratio >= MATTERS or is_asked)
    # Where the other inputs give a subject away, a column that names it leads in place of the near copies.
    copies = next((one.ratio for one in tried if one.leads and one.candidate.kind == "duplicates"), np.inf)
    tried = [replace(one, leads=one.leads or _names_copies(evidence, one, copies)) for one in tried]
    return sorted(tried, key=_precedence)


def _names_copies(evidence: Evidence, one: _Tried, ratio: float) -> bool:
    column = one.candidate.column
    is_label = column is not None and one.candidate.kind == "group" and not (column.values % 1 > 0).any()
    return is_label and one.ratio >= AS_TELLING * ratio and len(evidence.inputs) > 2


def _precedence(one: _Tried) -> tuple[object, ...]:
    """A subject's own measurements, such as a height, repeat too. Labels are likelier keys."""
    column = one.candidate.column
    is_label = column is not None and (names_subject(column) or column.type == "text")
    return not one.leads, _KINDS.index(one.candidate.kind), not is_label, -one.ratio


def _with(evidence: Evidence, column: Column | None) -> Sequence[Column]:
    """A candidate's own column stays an input."""
    is_left_out = column in evidence.inputs and column not in evidence.strongest
    return (*evidence.strongest, column) if column and is_left_out else evidence.strongest


def _heeded(evidence: Evidence, lead: _Tried) -> Outcome:
    alike, cautious, shuffled = lead.words
    how = "models learn from earlier rows only" if lead.candidate.kind == "time" else "they stay together"
    cure = 'pass split="shuffled"' if evidence.is_python else 'set split to "shuffled"'
    message = f"{alike}, so {how}: the error is that for {cautious}. For {shuffled} it is lower: {cure}."
    settings = {"split": "shuffled"}
    return Outcome(
        Finding(
            lead.candidate.kind,
            message,
            lead.columns,
            settings,
            f"Answer for {shuffled}"[:50],
            is_handled=True,
        ),
        f"to test on {cautious}, since {alike[0].lower()}{alike[1:]}",
        split=lead.candidate.settings,
        assumes=cautious,
        other=Alternative(assumes=shuffled, settings=settings),
    )


def _unheeded(evidence: Evidence, one: _Tried, is_handled: bool, is_shuffled: bool = True) -> Outcome:
    alike, cautious, shuffled = one.words
    key, value = next(iter(one.candidate.settings.items()))
    cure = f"set {key} to {quoted(value)}"
    if evidence.is_python:
        cure = f'pass split="{value}"' if key == "split" else f"pass that column as {key.replace('p', 'ps')}"
    effect = (
        f"The error is that for {shuffled}. For {cautious} it may be far higher"
        if is_shuffled
        else f"For the error on {cautious}"
    )
    message = f"{alike}. {effect}: {cure}."
    title = f"Answer for {cautious}"[:50]
    return Outcome(
        Finding(one.candidate.kind, message, one.columns, one.candidate.settings, title, is_handled)
    )


def _about_test_table(evidence: Evidence, tried: Sequence[_Tried]) -> Iterator[Outcome]:
    for kind, overlaps, how in (("group", np.isin, "share their"), ("time", _is_earlier, "have an earlier")):
        one = next((one for one in tried if kind in one.candidate.settings), None)
        if one and one.candidate.column:
            values = evidence.values(one.candidate.column, slice(None))
            own, test = np.split(values, [-evidence.design.test_rows])
            if (share := overlaps(test, own).mean()) > OVERLAP:
                message = (
                    f"{share:.0%} of the test cases {how} {quoted(one.columns[0])} "
                    f"{'with' if kind == 'group' else 'than'} rows that are learnt from, which makes the "
                    f"error look too small for {one.words[1]}."
                )
                yield Outcome(Finding(f"{kind}_in_test", message, one.columns))


def _is_earlier(test: Array, own: Array) -> Array:
    return np.asarray(test < np.nanmax(own))
