"""Runs every check on a table."""

from bvdesk.learning_set import Array
from bvdesk.tables.checks.dependence import copy_findings, group_findings, time_findings
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.checks.leaks import leak_findings
from bvdesk.tables.checks.stand_ins import stand_in_findings, stand_ins, without
from bvdesk.tables.duplicates import copies_among, copies_warning


def findings_of(evidence: Evidence, fingerprints: Array) -> list[str]:
    """In the order in which to cure them. `fingerprints` are equal for equal rows."""
    codes = stand_ins(evidence)
    findings: list[str] = [*stand_in_findings(evidence, codes)]
    cleaned = without(evidence, codes)
    if len(cleaned) > cleaned.design.test_rows:
        findings += [*group_findings(cleaned), *time_findings(cleaned), *leak_findings(cleaned)]
    if evidence.design.structure.is_plain and (copies := copies_among(fingerprints)):
        findings += list(copy_findings(evidence, fingerprints, copies)) or [copies_warning(copies)]
    return findings
