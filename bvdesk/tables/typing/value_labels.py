"""The labels that an SPSS or Stata file gives to a column's codes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bvdesk.errors import quoted
from bvdesk.tables.typing.labels import tidy
from bvdesk.tables.wording import listed


def are_categories(codes: Sequence[str], labels: Mapping[str, str]) -> bool:
    """A measurement has labels for a few of its values at most, such as the ends of a scale."""
    return sum(code in labels for code in codes) > len(codes) / 2


def labelled(codes: Sequence[str], labels: Mapping[str, str]) -> list[str]:
    """For distinct codes. One without a label stands for itself, and two that share one stay apart."""
    words = [tidy(labels.get(code, "")) or code for code in codes]
    uses = Counter(words)
    return [word if uses[word] == 1 else f"{word} ({code})" for word, code in zip(words, codes, strict=True)]


def labels_among_numbers(name: str, codes: Sequence[str], labels: Mapping[str, str]) -> list[str]:
    """A remark, if a column that is read as numbers holds labelled values."""
    found = [f"{code} ({quoted(labels[code])})" for code in codes if code in labels]
    if not found:
        return []
    return [
        f"{quoted(name)} is read as numbers, though the file labels {listed(found, 4)}. "
        "If such a value means that there is no answer, add it to missing."
    ]
