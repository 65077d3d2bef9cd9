"""The error that bad input raises, and the wording that such errors share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from unicodedata import normalize

FieldPath = tuple[str | int, ...]


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and, where it can, the cure."""

    def __init__(self, reason: str, field: FieldPath = ()) -> None:
        super().__init__(reason, field)
        self.reason = reason
        self.field = field

    def inside(self, *outer: str | int) -> "InputError":
        """The same error, seen from the part of the experiment that holds the faulty one."""
        return type(self)(self.reason, (*outer, *self.field))

    def about(self, title: str) -> str:
        """The message where a form has a title for the field, in place of the key that a file has."""
        return f"{title}: {self.reason}"

    def __str__(self) -> str:
        # People count list items from 1.
        steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in self.field)
        place = "".join(steps).removeprefix(".")
        return f"{place}: {self.reason}" if place else self.reason


class InvalidValue(InputError):
    """An error whose reason goes on from the field's name, as "must be a number" does."""

    def about(self, title: str) -> str:
        return f"{title} {self.reason}"


@contextmanager
def foreign_code() -> Iterator[None]:
    """Around a call of someone else's estimator, which may fail in any way. Our own errors must surface."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(f"{type(error).__name__}: {error}") from error


def quoted(value: object, limit: int = 60) -> str:
    """A user's value as a message shows it: never longer than a line."""
    if isinstance(value, int) and value.bit_length() > 1000:  # Python refuses to print the longest
        return "a huge number"
    text = f'"{value}"' if isinstance(value, str) else str(value)
    text = " ".join(text[: 2 * limit].splitlines())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def as_sentence(reason: str) -> str:
    """With a full stop, unless it ends in lines of code."""
    return reason if "\n" in reason else reason.rstrip(".") + "."


def suggestion(word: object, known: Iterable[str], limit: int = 30) -> str:
    """The sentence that follows "unknown": the nearest known word, and what is allowed."""
    by_case = {name.casefold(): name for name in known}
    nearest = get_close_matches(str(word)[:100].casefold(), by_case, n=1)
    names = list(by_case.values())
    allowed = "Allowed: " + ", ".join(names[:limit]) + (", …" if len(names) > limit else ".")
    return f'Did you mean "{by_case[nearest[0]]}"? {allowed}' if nearest else allowed


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, padding or Unicode form."""
    return " ".join(normalize("NFKC", text).casefold().split())
