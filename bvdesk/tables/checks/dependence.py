"""Checks for rows that share a subject, follow each other in time, or copy each other."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from bvdesk.errors import quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import SAMPLE_ROWS, Evidence, sample_of
from bvdesk.tables.checks.neighbours import MOST_INPUTS, QUERIES, Gain, gain, near_in_time, same
from bvdesk.tables.roles import words_of
from bvdesk.tables.table import Column

LEAST_VALUES = 10
LARGEST_GROUP = 0.3  # of the rows; without more than that, any neighbour is worse
MOST_SUSPECTS = 8
MOST_DATES = 3
MOST_COLUMNS_SCREENED = 200
SAMPLED_GROUPS = 500
SCANNED_ROWS = 150_000  # where the other rows of the sampled groups are looked for
GROUP_RATIO = 1.8
TIME_RATIO = 1.25
MANY_COPIES = 0.1
STEADY = 0.1  # of an input's gap between any two rows
OVERLAP = 0.1  # of a test table's rows
_DATE = re.compile(r"\b(date|datetime|timestamp)\b")
_BIRTH = re.compile(r"birth|\b(born|dob)\b")
_SUBJECT = re.compile(
    r"(.* )?(id|subject|patient|participant|person|user|customer|speaker|site|batch)"
    r"( (no|nr|number|code|name))?|id .*|group|name"
)


def group_findings(evidence: Evidence) -> Iterator[Finding]:
    if "group" in evidence.design.names:
        return
    gains: list[tuple[Column, Gain]] = []
    for column in _suspected_groups(evidence):
        sample = _whole_groups(evidence, column)
        values, others = (
            evidence.values(column, sample),
            [one for one in evidence.inputs if one is not column],
        )
        # Among inputs that change from row to row, those that tell a group can go unheard.
        telling = _steady_inputs(evidence, others, sample, values) + [column] * (
            column in evidence.inputs and _is_named_so(column)
        )
        for inputs in filter(None, (others, telling * (telling != others))):
            found = gain(evidence, inputs, sample, same(values))
            if found and found.ratio >= GROUP_RATIO and not _is_measurement(column, values, found.pairs):
                gains.append((column, found))
                break
    if not gains:
        return
    # A subject's own measurements, such as a height, repeat too. Labels and unused columns are likelier keys.
    column, found = max(
        gains,
        key=lambda one: (
            _is_named_so(one[0]),
            one[0] in evidence.others or one[0].type == "text",
            one[1].ratio,
        ),
    )
    name = quoted(column.name)
    effect = found.sentence(f"by the nearest row of another {name}")
    if not evidence.design.test_rows:
        yield Finding(
            "group",
            f"Rows that share {name} are alike, so shuffling them makes the error look too small. {effect}. "
            f"If the model will meet a new {name}, {evidence.advice('group', column)}.",
            (column.name,),
            {"group": column.name},
            f"Group by {quoted(column.name, 30)}",
        )
    elif (share := _share_of_test(evidence, column, np.isin)) > OVERLAP:
        yield Finding(
            "group_in_test",
            f"{share:.0%} of the test cases share their {name} with rows that are learnt from, which makes "
            f"the error look too small for a new one. {effect}.",
            (column.name,),
        )


def _steady_inputs(evidence: Evidence, inputs: list[Column], sample: Array, groups: Array) -> list[Column]:
    """Those that barely differ between two rows of one group."""
    order = np.argsort(groups, kind="stable")
    pairs = np.flatnonzero(np.diff(groups[order]) == 0)[:QUERIES]
    steady = []
    for column in inputs[:MOST_INPUTS] if len(pairs) else ():
        first, second = (evidence.values(column, sample[order[pairs + step]]) for step in (0, 1))
        gaps = np.nan_to_num(np.abs([first - second, first - np.roll(second, len(second) // 2)]))
        within, between = (gaps > 0 if column.type == "text" else gaps).mean(axis=1)
        if within < STEADY * between:
            steady.append(column)
    return steady


def _share_of_test(evidence: Evidence, column: Column, overlaps: Callable[[Array, Array], Array]) -> float:
    """Of the test table's rows, whose value overlaps with the table's own."""
    own, test = np.split(evidence.values(column, slice(None)), [-evidence.design.test_rows])
    return float(overlaps(test, own).mean())


def _is_named_so(column: Column) -> bool:
    return bool(_SUBJECT.fullmatch(words_of(column.name)))


def _is_measurement(column: Column, values: Array, pairs: Array) -> bool:
    """Rows that are alike have close values of a measurement, but any two numbers of a subject."""
    if column.type == "text" or _is_named_so(column):
        return False
    own, theirs = np.searchsorted(np.unique(values), values)[pairs]
    return bool(np.abs(own - theirs).mean() < 0.7 * np.abs(own - np.roll(theirs, 1)).mean())


def _suspected_groups(evidence: Evidence) -> list[Column]:
    """Labels or whole numbers with many values that repeat, the likeliest first."""
    columns = [
        one for one in (*evidence.others, *evidence.inputs) if one.type != "date" and not _may_be_time(one)
    ]
    columns.sort(key=lambda column: not (_is_named_so(column) or column.type == "text"))
    ranked = []
    for column in columns[:MOST_COLUMNS_SCREENED]:
        start = evidence.values(column, slice(SAMPLE_ROWS))
        values = np.concatenate(
            [start, evidence.values(column, evidence.sample[evidence.sample >= SAMPLE_ROWS])]
        )
        values = values[~np.isnan(values)]
        sizes = np.unique(values, return_counts=True)[1]
        is_key = len(sizes) >= LEAST_VALUES and np.all(values == np.floor(values))
        # A sample of a large table can miss every repeat.
        may_repeat = len(sizes) <= 0.9 * len(values) or len(evidence) > 2 * SAMPLE_ROWS
        if is_key and may_repeat and sizes.max() <= LARGEST_GROUP * len(values):
            runs = np.mean(start[1:] == start[:-1])
            ranked.append((_is_named_so(column) + (column.type == "text") + runs, column))
    return [column for _, column in sorted(ranked, key=lambda one: -one[0])[:MOST_SUSPECTS]]


def _whole_groups(evidence: Evidence, column: Column) -> Array:
    """A sample in which rows still have their group's other rows."""
    if len(evidence) <= SAMPLE_ROWS:
        return evidence.sample
    return _sample_with_mates(evidence.values(column, slice(SCANNED_ROWS)))


def _sample_with_mates(values: Array) -> Array:
    chosen = values[sample_of(np.arange(len(values)), SAMPLED_GROUPS)]
    return sample_of(
        np.flatnonzero(np.isin(values, chosen) | (np.isnan(values) & np.isnan(chosen).any())), SAMPLE_ROWS
    )


def time_findings(evidence: Evidence) -> Iterator[Finding]:
    if "time" in evidence.design.names:
        return
    gains: list[tuple[Column, Gain]] = []
    for column in list(filter(_may_be_time, (*evidence.inputs, *evidence.others)))[:MOST_DATES]:
        sample = evidence.sample[~np.isnan(evidence.values(column, evidence.sample))]
        times, start = evidence.values(column, sample), evidence.values(column, slice(SAMPLE_ROWS))
        # The time of day comes round again, and is no order of the rows.
        if len(np.unique(times)) < LEAST_VALUES or (
            0 <= times.min() <= times.max() < 1 and (np.diff(start) < 0).any()
        ):
            continue
        found = gain(evidence, evidence.inputs, sample, near_in_time(times))
        if found and found.ratio >= TIME_RATIO:
            gains.append((column, found))
    if not gains:
        return
    column, found = max(gains, key=lambda one: one[1].ratio)
    name, effect = quoted(column.name), found.sentence("by the nearest from another period")
    if not evidence.design.test_rows:
        yield Finding(
            "time",
            f"Rows close in {name} are alike, so shuffling them makes the error look too small. {effect}. "
            f"If the model will meet later rows, {evidence.advice('time', column)}.",
            (column.name,),
            {"time": column.name},
            f"Test on later {quoted(column.name, 30)}",
        )
    elif (share := _share_of_test(evidence, column, lambda test, own: test < np.nanmax(own))) > OVERLAP:
        yield Finding(
            "time_in_test",
            f"{share:.0%} of the test cases have an earlier {name} than rows that are learnt from, which "
            f"makes the error look too small for the future. {effect}.",
            (column.name,),
        )


def _may_be_time(column: Column) -> bool:
    """Programs also write dates as numbers, such as 20240131. A date of birth is a measurement."""
    name = words_of(column.name)
    return (
        column.type == "date" or (column.type == "number" and bool(_DATE.search(name)))
    ) and not _BIRTH.search(name)


def copy_findings(evidence: Evidence) -> Iterator[Finding]:
    """Where the inputs allow few combinations, equal rows are what independent rows look like."""
    fingerprints, copies = evidence.fingerprints, evidence.copies
    if not copies:
        return
    counts = (len(np.unique(evidence.values(one, evidence.sample))) for one in evidence.inputs[:100])
    if copies < MANY_COPIES * len(evidence) or sum(map(np.log, counts)) < np.log(10 * len(evidence)):
        return
    keys = (fingerprints[:SCANNED_ROWS] >> np.uint64(11)).astype(float)
    sample = evidence.sample if len(evidence) <= SAMPLE_ROWS else _sample_with_mates(keys)
    found = gain(evidence, evidence.inputs, sample, same(fingerprints[sample]))
    if found and found.ratio >= TIME_RATIO:
        cure = "drop them first" if evidence.is_python else 'set duplicates to "drop"'
        yield Finding(
            "duplicates",
            f"{copies:,} of the {len(evidence):,} rows duplicate an earlier row, which makes the error look "
            f"too small. {found.sentence('without its copies')}. Unless new cases repeat old ones too, "
            f"{cure}.",
            cure={"duplicates": "drop"},
            cure_title="Drop the duplicates",
        )
