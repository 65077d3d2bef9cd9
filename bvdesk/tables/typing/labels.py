"""Names a column's categories: from the spellings in its cells, or from an SPSS or Stata file's labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from unicodedata import normalize

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import folded, quoted
from bvdesk.learning_set import Array
from bvdesk.tables.typing.numerals import means_no_value
from bvdesk.tables.wording import counted, listed

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\u200b\ufeff]")
_TOTAL = re.compile(r"^totals?\b|\btotals?$|^(totaal|totale|sum|summe|gesamt):?$", re.IGNORECASE)
_MOST_COMPARED = 10_000  # more labels than this are identifiers, whatever their spelling


def tidy(cell: str) -> str:
    """Without padding, line breaks and invisible marks, and with each accent in one piece."""
    if not (cell.isascii() and cell.isprintable()):
        cell = normalize("NFC", _INVISIBLE.sub("", cell))
    return " ".join(cell.split())


def read_labels(
    name: str, cells: Sequence[str], counts: Array, exact: bool
) -> tuple[Array, tuple[str, ...], list[str]]:
    """For distinct cells and how often each occurs: their codes, the labels, and remarks."""
    tidied = [tidy(cell) for cell in cells]
    checkpoint()
    remarks: list[str] = []
    if len(cells) <= _MOST_COMPARED:
        rows: dict[str, int] = {}
        for label, count in zip(tidied, counts.tolist(), strict=True):
            rows[label] = rows.get(label, 0) + count
        if not exact:
            usual, remarks = _usual_spellings(name, rows)
            tidied = [usual[label] for label in tidied]
        remarks += [
            f"{quoted(name)} holds {quoted(label)} in {counted(count, 'row')}, kept as a category. "
            f"If it means that the value is missing, add {quoted(label)} to missing."
            for label, count in rows.items()
            if label.strip("-.") and means_no_value(label)
        ][:3]
        remarks += [
            f"{quoted(name)} holds {quoted(label)} in {counted(count, 'row')}, used like any other. "
            "If such a row adds up other rows, remove it from the file."
            for label, count in rows.items()
            if _TOTAL.search(label)
        ][:1]
    code_of: dict[str, int] = {}
    codes = np.array([code_of.setdefault(label, len(code_of)) for label in tidied], dtype=np.float64)
    return codes, tuple(code_of), remarks


def _usual_spellings(name: str, rows: dict[str, int]) -> tuple[dict[str, str], list[str]]:
    groups: dict[str, list[str]] = {}
    for label in sorted(rows, key=rows.__getitem__, reverse=True):
        groups.setdefault(folded(label).removesuffix("."), []).append(label)
    usual = {label: label for label in rows}
    merged, apart = [], []
    for key, spellings in groups.items():
        if len(spellings) == 1:
            continue
        shown = " / ".join(map(quoted, spellings[:4]))
        # Case often carries meaning in a short code (Aa and aa), but not in Y/y and N/n.
        if len(key) > 2 or key in ("no", "ok") or len(groups) == 2:
            usual.update(dict.fromkeys(spellings, spellings[0]))
            merged.append(shown)
        else:
            apart.append(shown)
    remarks = []
    if merged:
        remarks.append(
            f"In {quoted(name)}, spellings of one word count as one category: {listed(merged, 4)}. "
            'To keep them apart, give the column the type "text".'
        )
    if apart:
        remarks.append(
            f"In {quoted(name)}, short codes that differ only in letter case are kept apart: "
            f"{listed(apart, 4)}. If they mean the same, respell them in the file."
        )
    return usual, remarks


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
