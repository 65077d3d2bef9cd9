"""Phrases that the remarks about tables share."""

from collections.abc import Sequence


def counted(count: int, one: str, many: str = "") -> str:
    """Gives "1 row" or "1,200 rows"; `many` is for an irregular plural or a phrase with a verb."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(items: Sequence[object], limit: int = 8) -> str:
    """Gives "a, b and c", or the first few and how many more there are."""
    words = [str(item) for item in items[:limit]]
    if len(items) > limit:
        words.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def lines_named(lines: Sequence[int]) -> str:
    return f"line {lines[0]}" if len(lines) == 1 else f"lines {listed(lines)}"
