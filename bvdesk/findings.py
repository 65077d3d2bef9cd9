"""A doubt about a result, as a value that code can act on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    """A reason to doubt the numbers. Code reads its `code` and `cure`; only people read its `message`.

    A remark that casts no doubt, such as which lines of a file were skipped, is a plain sentence.
    """

    code: str  # docs/reference.md lists them
    message: str
    columns: tuple[str, ...] = ()  # those that it is about
    # The table's keys that take the other course. A list is added to what the key already holds.
    cure: Mapping[str, Any] = field(default_factory=dict, hash=False)
    cure_title: str = ""  # of the window's button
    is_handled: bool = False  # whether the result allows for it already, so that it need not be read first

    def to_data(self) -> dict[str, Any]:
        """Its entry in a JSON result."""
        cure = {key: list(value) if isinstance(value, tuple) else value for key, value in self.cure.items()}
        return {"code": self.code, "columns": list(self.columns), "message": self.message, "cure": cure}


def sentences(findings: Iterable[Finding], remarks: Iterable[str] = ()) -> list[str]:
    """What a list of warnings shows: the findings first, and nothing twice."""
    return list(dict.fromkeys([*(finding.message for finding in findings), *remarks]))
