"""The names of the months in other languages, from babel."""

from collections.abc import Collection
from functools import cache

# The installers keep babel's data for these alone. Where two fit a column equally, the earlier is taken.
LANGUAGES = (
    *("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "no", "fi"),
    *("pl", "cs", "sk", "hu", "ro", "tr", "ru", "uk", "el", "id"),
)
ENGLISH_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def in_english(words: Collection[str]) -> dict[str, str]:
    """The English abbreviation of each word that is a month, in the one language that knows most of them."""
    best: dict[str, str] = {}
    for language in LANGUAGES:
        months = _months_of(language)
        known = {word: months[word.casefold()] for word in words if word.casefold() in months}
        best = max(best, known, key=len)
        if len(best) == len(words):
            break
    return best


@cache
def _months_of(language: str) -> dict[str, str]:
    from babel.dates import get_month_names

    names = [
        (name.casefold().rstrip("."), ENGLISH_MONTHS[number - 1])
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    ]
    if language == "de":
        names.append(("mrz", "mar"))  # as Excel writes it
    # Programs also cut names short. French "jui" could be either of two months, so it is neither.
    cut = {(name[:length], month) for name, month in names for length in (3, 4)}
    starts = [start for start, _month in cut]
    return {start: month for start, month in cut if starts.count(start) == 1} | dict(names)
