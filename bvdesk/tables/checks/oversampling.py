"""The check for rows that were made up between others, to balance the classes."""

from collections.abc import Iterator

import numpy as np

from bvdesk.errors import quoted
from bvdesk.findings import Finding
from bvdesk.tables.blocks import SEARCHED_ROWS, between_others, coordinates, measured
from bvdesk.tables.checks.evidence import Evidence, sample_of
from bvdesk.tables.checks.outcome import Outcome
from bvdesk.tables.design import BALANCED
from bvdesk.tables.roles import MOST_CLASSES
from bvdesk.tables.verdict import Alternative

LEAST_INPUTS, LEAST_ROWS, QUERIES = 3, 30, 80
MADE_UP, BY_CHANCE = 0.25, 0.1  # a class's share of such rows; and of that share, the most in some other


def oversampling(evidence: Evidence) -> Iterator[Outcome]:
    """No split undoes it, since such rows chain a whole class together."""
    if not evidence.has_classes or evidence.design.test_rows or evidence.choices.duplicates == "drop_made_up":
        return
    inputs = measured(evidence.inputs, evidence.rows)
    classes, counts = np.unique(evidence.y, return_counts=True)
    if len(inputs) < LEAST_INPUTS or len(classes) > MOST_CLASSES:
        return
    y, shares = evidence.values(evidence.target, slice(None)), []
    for label in classes[counts >= LEAST_ROWS]:
        x = coordinates(inputs, evidence.rows[y == label][:SEARCHED_ROWS])
        shares.append(between_others(x, sample_of(np.arange(len(x)), QUERIES)).mean())
    if len(shares) < 2 or max(shares) < MADE_UP or min(shares) > BY_CHANCE * max(shares):
        return
    seen = (
        f"Many rows of one class of {quoted(evidence.target.name)} lie exactly between two others, as "
        "oversampling makes them"
    )
    keys = {"duplicates": "drop_made_up"} | ({} if evidence.choices.weight else {"weight": BALANCED})
    if not (evidence.may_change and evidence.choices.split == "auto" and evidence.design.structure.is_plain):
        cure = (
            "Oversample inside your pipeline, and pass the real rows"
            if evidence.is_python
            else 'Set duplicates to "drop_made_up"'
        )
        message = f"{seen}. The error on real cases may be far higher. {cure}."
        yield Outcome(
            Finding("duplicates", message, (), {} if evidence.is_python else keys, "Leave them out")
        )
        return
    message = (
        f'{seen}. They are left out, and the classes count equally. To use them, set split to "shuffled".'
    )
    settings = {"split": "shuffled"}
    yield Outcome(
        Finding("duplicates", message, (), settings, "Use them", is_handled=True),
        "to leave out the rows that were made up between others, and to keep near copies together",
        split={"split": "clusters", **keys},
        assumes="a real case",
        other=Alternative(assumes="a row like the made-up ones", settings=settings),
    )
