"""The catalogue of checks on a table."""

from collections.abc import Callable, Iterable

from bvdesk.findings import Finding
from bvdesk.tables.checks.dependence import copy_findings, group_findings, time_findings
from bvdesk.tables.checks.duplicates import copies_remark
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.checks.leaks import leak_findings
from bvdesk.tables.checks.stand_ins import stand_in_findings, stand_ins, without

Check = Callable[[Evidence], Iterable[Finding]]
# In the order in which to cure them. To these, a number that stands in for missing values is NaN.
CHECKS: tuple[Check, ...] = (group_findings, time_findings, leak_findings)


def checked(evidence: Evidence) -> tuple[list[Finding], list[str]]:
    """What all the checks find, and a remark if there are copies that do no measurable harm."""
    codes = stand_ins(evidence)
    findings, cleaned = list(stand_in_findings(evidence, codes)), without(evidence, codes)
    if len(cleaned) > cleaned.design.test_rows:
        findings += [finding for check in CHECKS for finding in check(cleaned)]
    harmful = list(copy_findings(evidence))
    return findings + harmful, [copies_remark(evidence.copies)] if evidence.copies and not harmful else []
