"""What one check gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bvdesk.findings import Finding
from bvdesk.tables.verdict import Alternative


@dataclass(frozen=True)
class Outcome:
    """A finding, with what it changes. The other fields are those of a `Verdict`."""

    finding: Finding
    deed: str = ""  # to follow "bvdesk chose", as "to set aside x" does
    split: Mapping[str, Any] = field(default_factory=dict)
    set_aside: Mapping[str, str] = field(default_factory=dict)
    gaps: Mapping[str, Sequence[float]] = field(default_factory=dict)
    codes: Sequence[str] = ()
    assumes: str = ""
    other: Alternative | None = None
