"""Formats that are not read. Each is known by its first bytes or its ending, and is refused by name."""

import re
from pathlib import PurePath
from typing import NamedTuple

from bvdesk.errors import InputError

START_BYTES = 300  # enough for every signature below


class FileRefused(InputError):
    """A refusal of a whole file, whose sentence names that file."""


class _Format(NamedTuple):
    """A format that is not read: how to know it, and what to do instead."""

    name: str
    advice: str
    endings: str
    signature: bytes = b""  # a pattern for the start of the file


_EXPORT = "Export the table as CSV."
_FROM_PYTHON = "In Python, save the table as CSV or Parquet."
_FROM_R = "In R, save the table as CSV with write.csv."
_COPY = "Copy the table into a spreadsheet, and save that as xlsx or CSV."
_UNPACK = "Unpack it and open the table inside, or pack that alone as zip or gz."

_FORMATS = (
    _Format(
        "a Git LFS pointer",
        "It only stands for the real file. Get that with the site's download button, or run git lfs pull.",
        "",
        rb"(\xef\xbb\xbf)?version \S+/spec/v1\s+oid sha256:",
    ),
    _Format(
        "a Python pickle",
        f"Opening one can run code. {_FROM_PYTHON}",
        ".pkl .pickle .joblib .pt .pth",
        rb"\x80[\x02-\x05]|\([dl]p\d\n|ccopy_reg\n",
    ),
    _Format("an RDS file", _FROM_R, ".rds", rb"X\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n"),
    _Format("an RData file", _FROM_R, ".rdata .rda", rb"RD[XAB][23]\n"),
    _Format("a MATLAB MAT file", "Save the table as CSV with writetable.", ".mat", rb"MATLAB \d\.\d MAT-"),
    _Format("a NetCDF file", _EXPORT, ".nc", rb"CDF[\x01\x02\x05]"),
    _Format("an HDF5 file", _FROM_PYTHON, ".h5 .hdf5 .hdf .h5ad", rb"\x89HDF\r\n"),
    _Format("an SQLite database", _EXPORT, ".sqlite .sqlite3 .db", rb"SQLite format 3\0"),
    _Format("a DuckDB database", _EXPORT, ".duckdb", rb".{8}DUCK.\0"),
    _Format("an Access database", _EXPORT, ".mdb .accdb", rb"\0\x01\0\0Standard (Jet|ACE)"),
    _Format("a dBase file", _EXPORT, ".dbf"),
    _Format("a Feather (Arrow) file", _FROM_PYTHON, ".feather .arrow .ipc", rb"ARROW1\0|FEA1\0"),
    _Format("an ORC file", _FROM_PYTHON, ".orc"),
    _Format("an Avro file", _FROM_PYTHON, ".avro", rb"Obj\x01"),
    _Format("a NumPy file (npy or npz)", "Save the array as CSV with savetxt.", ".npy .npz", rb"\x93NUMPY"),
    _Format("a SAS file", _EXPORT, ".sas7bdat .xpt", rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB"),
    _Format("an SPSS portable file", "Save it as sav or CSV.", ".por"),
    _Format("a binary workbook (xlsb)", "Save it as xlsx or CSV.", ".xlsb"),
    _Format("an Apple Numbers file", _EXPORT, ".numbers"),
    _Format("a PDF document", _COPY, ".pdf", rb"%PDF-\d"),
    _Format("a Word document (docx or doc)", _COPY, ".docx .doc"),
    _Format("a PowerPoint presentation", _COPY, ".pptx .ppt"),
    _Format("an OpenDocument text", _COPY, ".odt", rb"PK\x03\x04.{26}mimetype[a-z/.]+opendocument\.text"),
    _Format("an RTF document", _COPY, ".rtf", rb"\{\\rtf1"),
    _Format("an HTML page", _COPY, ".html .htm", rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|table)\b"),
    _Format("an XML file", _EXPORT, ".xml", rb"(\xef\xbb\xbf)?\s*<\?xml"),
    _Format("a picture", "Save the table itself as CSV.", ".png .jpg .jpeg", rb"\x89PNG\r\n|\xff\xd8\xff"),
    _Format("a 7z archive", _UNPACK, ".7z", rb"7z\xbc\xaf\x27\x1c"),
    _Format("a RAR archive", _UNPACK, ".rar", rb"Rar!\x1a\x07"),
    _Format("a tar archive", _UNPACK, ".tar .tgz", rb".{257}ustar(\x0000|  \0)"),
    _Format("a Zstandard archive", _UNPACK, ".zst", rb"\x28\xb5\x2f\xfd"),
    _Format("an LZ4 archive", _UNPACK, ".lz4", rb"\x04\x22\x4d\x18"),
)


def refuse_by_signature(start: bytes, file_name: str) -> None:
    for each in _FORMATS:
        if each.signature and re.match(each.signature, start[:START_BYTES], re.DOTALL):
            raise _refusal(each, file_name)


def refuse_by_ending(file_name: str, ending: str = "") -> None:
    """`ending` stands in for the name's own, where the content has shown what that should be."""
    ending = ending or PurePath(file_name).suffix.lower()
    for each in _FORMATS:
        if ending in each.endings.split():
            raise _refusal(each, file_name)


def _refusal(unread: _Format, file_name: str) -> FileRefused:
    return FileRefused(f"{file_name} is {unread.name}, which bvdesk does not read. {unread.advice}")
