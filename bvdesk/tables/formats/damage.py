"""Turns a library's failure to read a file into a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from bvdesk.errors import InputError, quoted


def damaged(kind: str, cause: object) -> InputError:
    """`kind` comes with its article: "a Parquet file"."""
    return InputError(
        f"The file is damaged, or is not {kind} ({quoted(cause, 100)}). Save it again, or save it as CSV."
    )


@contextmanager
def refused_if_damaged(kind: str) -> Iterator[None]:
    """Around a call of a library, which may fail in any way on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except BaseException as error:
        # A panic in a Rust library is no Exception, and its class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not isinstance(error, Exception) and not is_panic:
            raise
        raise damaged(kind, "its reader gave up" if is_panic else error) from None
