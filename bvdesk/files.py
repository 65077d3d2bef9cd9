"""Reading and writing users' files, with failures put in plain words."""

import codecs
import errno
import hashlib
import os
import re
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from time import time
from typing import BinaryIO

import platformdirs

from bvdesk.errors import InputError

# Guessing among all encodings misreads ordinary Western files.
GUESSED_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
DEAD_DRAFT_SECONDS = 3600
_OPEN_FILES = Path("/proc/self/fd")
# How shares say that they have no fsync. Any other error means that the data may not have arrived.
_CANNOT_SYNC = (
    *(errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP),
    *(errno.ENOTTY, errno.EPERM, errno.EACCES),
)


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


def digest_of(path: Path, limit: float = inf) -> str | None:
    """Tells one content of a file from another. None if it cannot be read, or has more bytes than `limit`."""
    with suppress(InputError), _reading(path), open_to_read(path) as file:
        if os.fstat(file.fileno()).st_size <= limit:
            return str(hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]
    return None


def shown_name(path: str | Path) -> str:
    """A file's name as text that any format can hold. Bytes that are not UTF-8 are taken for Latin-1."""
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), Path(path).name)


def own_folder(name: str = "") -> Path:
    """Where bvdesk keeps what is its own. It may not exist yet. BVDESK_HOME moves it, to a USB stick say."""
    home = os.environ.get("BVDESK_HOME") or platformdirs.user_data_path("bvdesk", appauthor=False)
    return Path(home) / name


@contextmanager
def atomic_write(path: Path, before_replacing: Callable[[], object] = lambda: None) -> Iterator[BinaryIO]:
    """Yields a file that replaces `path` only once it is whole and on the disk.

    `before_replacing` is called at the last moment. If it raises, `path` stays as it is.
    """
    with _draft_for(path) as (file, draft, path):
        yield file
        _sync(file)
        if not draft.exists():
            _give_name(file, draft)
        file.close()
        with suppress(OSError):  # the file is new, or lies on FAT or a share that has no modes
            shutil.copymode(path, draft)
        before_replacing()
        draft.replace(path)
        _clear_dead_drafts(path.parent)


def _sync(file: BinaryIO) -> None:
    file.flush()
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


def check_writable(path: Path) -> None:
    """By trying, since permissions do not tell on Windows or on a share."""
    with _draft_for(path):
        pass


@contextmanager
def _draft_for(wanted: Path) -> Iterator[tuple[BinaryIO, Path, Path]]:
    """An open file, the name that it has or may be given, and the real path of the file to replace."""
    path = Path(os.path.realpath(wanted))
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        # Unlike Path.is_dir, these do not raise for a name that is too long.
        if not os.path.isdir(path.parent):  # noqa: PTH112
            raise InputError(f"Cannot write {wanted}: there is no folder {wanted.parent}.")
        if path.is_dir():
            raise InputError(f"Cannot write {wanted}: it is a folder.")
        if path.exists() and not os.access(path, os.W_OK):  # renaming over it would succeed
            raise InputError(f"Cannot write {wanted}: it is read-only.")
        with _nameless_file(path.parent) or draft.open("xb") as file:
            yield file, draft, path
    except OSError as error:
        raise InputError(f"Cannot write {wanted}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _nameless_file(folder: Path) -> BinaryIO | None:
    """Where Linux and the disk allow it: not even a kill leaves such a file behind."""
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return None


def _give_name(file: BinaryIO, name: Path) -> None:
    folder = os.open(_OPEN_FILES, os.O_RDONLY)
    try:
        os.link(str(file.fileno()), name, src_dir_fd=folder)
    except OSError:  # the disk has no hard links, or a security policy forbids them
        file.seek(0)
        with name.open("xb") as copy:
            shutil.copyfileobj(file, copy)
            _sync(copy)
    finally:
        os.close(folder)


def _clear_dead_drafts(folder: Path) -> None:
    """Those that a kill or a power cut left. A live one is being written to."""
    drafts: list[Path] = []
    with suppress(OSError):  # a folder for handing in may not be listed
        drafts = list(folder.glob(f".{'[0-9a-f]' * 32}.part"))
    for draft in drafts:
        with suppress(OSError):
            if draft.stat().st_mtime < time() - DEAD_DRAFT_SECONDS:
                draft.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def write_text(path: Path, pieces: Iterable[str], encoding: str = "utf-8") -> None:
    """Piece by piece, so that a large text is never in memory whole."""
    with atomic_write(path) as file:
        file.writelines(codecs.iterencode(pieces, encoding))
