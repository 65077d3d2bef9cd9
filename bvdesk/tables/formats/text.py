"""Turns a file's bytes into text, and says so where the encoding is only a guess."""

import codecs
import re
from typing import NamedTuple

import chardet

from bvdesk.errors import InputError, quoted
from bvdesk.files import GUESSED_ENCODINGS
from bvdesk.tables.grid.cells import BETWEEN_CELLS

_OTHER_ENCODINGS = (
    "cp1250 (Central European), cp1251 (Cyrillic), cp1253 (Greek), cp1254 (Turkish), cp1255 (Hebrew), "
    "cp1256 (Arabic), cp1257 (Baltic), cp932 (Japanese, Shift JIS), cp949 (Korean), gb18030 or cp950 "
    "(Chinese), mac_roman or cp850 (Western, on an old Mac or DOS)"
)
_ASCII = bytes(range(128))
_BETWEEN_WORDS = re.compile(rb'[\0- ,;|"]')
_WORD_REACH = 20


class Text(NamedTuple):
    """Decoded bytes."""

    content: str
    encoding: str
    remarks: list[str]


def file_text(content: bytes, chosen: str | None) -> Text:
    """A text file's content, with "\\n" ending its lines."""
    text, encoding, remarks = decoded(content, chosen)
    if "\r" in text:  # far quicker to find than a pair of characters
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Text(text.replace(BETWEEN_CELLS, "").lstrip("\ufeff").rstrip("\x1a"), encoding, remarks)


def decoded(content: bytes, chosen: str | None, has_lines: bool = True) -> Text:
    # Only what lies beyond ASCII tells the encodings apart, and it may first come on the last line.
    telling = b"" if content.isascii() else content.lstrip(_ASCII)
    encoding = chosen or chardet.detect(telling, include_encodings=GUESSED_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("The file holds neither text nor a workbook. Save it as CSV or xlsx.")
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        line = content.count(b"\n", 0, start) + 1
        place, word = f"line {line}" if has_lines else "some of it", _word_at(content, start)
        raise InputError(
            f"the file is taken to be {encoding} text, but {place} is not: it reads {word}. "
            f"Name its encoding, such as utf-8, {_OTHER_ENCODINGS}.",
            ("encoding",),
        ) from None
    remarks = []
    # Unicode proves itself by decoding, whereas nearly any bytes pass for Windows-1252.
    if not chosen and codecs.lookup(encoding).name == "cp1252":
        word = _word_at(content, len(content) - len(telling))
        remarks.append(
            f"The encoding is taken to be Windows-1252 (Western), which gives {word}. "
            f"If that is garbled, set encoding to {_OTHER_ENCODINGS}."
        )
    return Text(text, encoding.lower(), remarks)


def _word_at(content: bytes, at: int) -> str:
    before, after = content[max(0, at - _WORD_REACH) : at], content[at : at + _WORD_REACH]
    word = _BETWEEN_WORDS.split(before)[-1] + _BETWEEN_WORDS.split(after)[0]
    return quoted(word.decode("cp1252", "replace"))
