"""Reading and writing users' files, with failures put in plain words."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bvdesk.errors import InputError

# Guessing among all encodings misreads ordinary Western files.
GUESSED_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def open_to_read(path: Path) -> BinaryIO:
    with _reading(path):
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise InputError(f"{path} is not a file.")
        return path.open("rb")


def read_bytes(path: Path, limit: int) -> bytes:
    with _reading(path), open_to_read(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise InputError(f"{path.name} is larger than the limit of {limit / 1e6:,.0f} MB.")
        return file.read()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` only once it is whole and on the disk."""
    path = Path(os.path.realpath(path))
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        if path.exists() and not os.access(path, os.W_OK):  # renaming over it would succeed
            raise InputError(f"Cannot write {path}: it is read-only.")
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)
