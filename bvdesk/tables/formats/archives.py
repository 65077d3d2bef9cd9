"""Unpacks a table from a gz, bz2, xz or zip file."""

import bz2
import gzip
import lzma
import re
from collections import Counter
from collections.abc import Callable, Collection
from io import BufferedIOBase, BytesIO
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZipFile, ZipInfo

from bvdesk.cancellation import checkpoint
from bvdesk.errors import quoted
from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.formats.refused_formats import FileRefused, refuse_by_ending, refuse_by_signature
from bvdesk.tables.limits import MAX_BYTES
from bvdesk.tables.wording import listed

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")  # the second is empty
_STREAMS: dict[bytes, tuple[str, Callable[[BytesIO], BufferedIOBase]]] = {
    rb"\x1f\x8b": ("a gz file", gzip.open),
    rb"BZh\d(1AY&SY|\x17rE8P)": ("a bz2 file", bz2.open),
    rb"\xfd7zXZ\0": ("an xz file", lzma.open),
}
# Documents that are zip archives inside: a part that gives each away, and its usual ending.
_DOCUMENT_PARTS = {
    "word/document.xml": ".docx",
    "ppt/presentation.xml": ".pptx",
    "xl/workbook.bin": ".xlsb",
    "Index/Document.iwa": ".numbers",
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|Thumbs\.db$)|/$")
_README = re.compile(r"read[-_ ]?me|licen[cs]e", re.IGNORECASE)
_DESCRIPTION = re.compile(
    r"(?<![a-z])(names|desc(ription)?s?|(data)?dictionary|codebook|metadata)$", re.IGNORECASE
)
_SAMPLE_BYTES = 10_000
_PIECE_BYTES = 1_000_000
_ENCRYPTED = 1  # a bit of a zip member's flags


def unpacked(
    content: bytes, name: str, table_endings: Collection[str], remarks: list[str]
) -> tuple[bytes, str]:
    """The content and name of the file inside. Any other file, a workbook too, is given back as it is."""
    inner = _inside(content, name, table_endings, remarks)
    if inner is None:
        return content, name
    if _stream_of(inner[0]) or (inner[0].startswith(_ZIP) and _archive(*inner)):
        raise FileRefused(f"{name} holds another archive. Unpack it, and open the table inside.")
    return inner


def _inside(
    content: bytes, name: str, table_endings: Collection[str], remarks: list[str]
) -> tuple[bytes, str] | None:
    if stream := _stream_of(content):
        kind, opener = stream
        inner_name = re.sub(r"(?i)\.(gz|bz2|xz)$", "", name)
        with refused_if_damaged(kind), opener(BytesIO(content)) as file:
            return _read_within_limit(file, name), inner_name
    if content.startswith(_ZIP) and (archive := _archive(content, name)):
        member = _only_table(archive, name, table_endings, remarks)
        if member.flag_bits & _ENCRYPTED:
            raise FileRefused(f"{name} is protected by a password. Unpack it, and open the table inside.")
        _check_bytes(member.file_size, name)
        with refused_if_damaged("a zip archive"), archive.open(member) as packed:
            return _read_within_limit(packed, member.filename), member.filename
    return None


def _stream_of(content: bytes) -> tuple[str, Callable[[BytesIO], BufferedIOBase]] | None:
    return next((stream for signature, stream in _STREAMS.items() if re.match(signature, content)), None)


def _archive(content: bytes, name: str) -> ZipFile | None:
    """None for a workbook. Other documents that are zip archives inside are refused."""
    with refused_if_damaged("a workbook or zip archive"):
        archive = ZipFile(BytesIO(content))
    parts = set(archive.namelist())
    for part in parts & _DOCUMENT_PARTS.keys():
        refuse_by_ending(name, _DOCUMENT_PARTS[part])
    if parts & _WORKBOOK_PARTS:
        return None
    refuse_by_ending(name)
    return archive


def _only_table(archive: ZipFile, name: str, table_endings: Collection[str], remarks: list[str]) -> ZipInfo:
    files = [member for member in archive.infolist() if not _CLUTTER.search(member.filename)]
    tables = [
        member
        for member in files
        if (path := PurePosixPath(member.filename)).suffix.lower() in table_endings
        and not _README.match(path.name)
    ]
    data = [member for member in tables if len(tables) > 1 and not _describes(archive, member)]
    if len(data) == 1:
        others = listed([quoted(member.filename) for member in tables if member is not data[0]])
        remarks.append(f"{quoted(data[0].filename)} is read. The rest is taken to describe it: {others}.")
    candidates = data or tables or files
    if not candidates:
        raise FileRefused(f"{name} is an empty archive.")
    if len(candidates) > 1:
        names = listed([quoted(member.filename) for member in candidates])
        held = "several tables" if tables else "several files, none named like a table"
        raise FileRefused(f"{name} holds {held}: {names}. Unpack it, and open the one that you want.")
    return candidates[0]


def _describes(archive: ZipFile, member: ZipInfo) -> bool:
    """Whether its name says so, or it is a txt file whose lines have no even number of cells."""
    path = PurePosixPath(member.filename)
    if _DESCRIPTION.search(path.stem):
        return True
    if path.suffix.lower() != ".txt" or member.flag_bits & _ENCRYPTED:
        return False
    with refused_if_damaged("a zip archive"), archive.open(member) as file:
        lines = [line for line in file.read(_SAMPLE_BYTES).splitlines() if line.strip()]
    if member.file_size > _SAMPLE_BYTES and len(lines) < 5:  # too wide to tell
        return False
    for cell_end in (rb",", rb";", rb"\t", rb"\|", rb"(?<=\d) +[-.\d]"):
        counts = Counter(len(re.findall(cell_end, line)) for line in lines)
        if any(count and uses > max(3, len(lines) / 2) for count, uses in counts.items()):
            return False
    return True


def _read_within_limit(file: BufferedIOBase | IO[bytes], name: str) -> bytes:
    content = BytesIO()
    while piece := file.read(_PIECE_BYTES):
        checkpoint()
        if not content.tell():
            refuse_by_signature(piece, name)
        content.write(piece)
        _check_bytes(content.tell(), name)
    return content.getvalue()


def _check_bytes(count: int, name: str) -> None:
    if count > MAX_BYTES:
        raise FileRefused(
            f"{name} unpacks to more than the limit of {MAX_BYTES / 1e6:,.0f} MB. "
            "Save a part of it as a file of its own."
        )
