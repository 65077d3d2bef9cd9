"""Turns a file's bytes into text, and says so where the encoding is only a guess."""

import codecs
import re
from typing import NamedTuple

import chardet

from bvdesk.errors import InputError, quoted
from bvdesk.files import GUESSED_ENCODINGS
from bvdesk.tables.formats.cells import BETWEEN_CELLS

_OTHER_ENCODINGS = (
    "cp1250 (Central European), cp1251 (Cyrillic), cp1253 (Greek), cp1254 (Turkish), cp1255 (Hebrew), "
    "cp1256 (Arabic), cp1257 (Baltic), cp932 (Japanese, Shift JIS), cp949 (Korean), gb18030 or cp950 "
    "(Chinese), mac_roman or cp850 (Western, on an old Mac or DOS)"
)
_CONTROL = re.compile("[\x01-\x08\x0e-\x19]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_BETWEEN_WORDS = re.compile(r'[\0- ,;|"]')
_FIRST_NAME = re.compile(rb"[A-Za-z0-9]{2,}")
_WORD_REACH = 20
_ENOUGH_ASCII = 1_000_000


class Text(NamedTuple):
    """A text file's content, with "\\n" ending its lines."""

    content: str
    encoding: str
    warnings: list[str]


def decoded(content: bytes, chosen: str | None) -> Text:
    encoding = chosen or _detected(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise _undecodable(error, encoding) from None
    except UnicodeError:
        raise InputError(f"the file is not {encoding} text.", ("encoding",)) from None
    if "\r" in text:  # far quicker to find than a pair of characters
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace(BETWEEN_CELLS, "")
    if _is_binary(text):
        raise _not_text()
    warnings = []
    # Unicode proves itself by decoding, whereas nearly any bytes pass for Windows-1252.
    if not chosen and codecs.lookup(encoding).name == "cp1252" and (letter := _NOT_ASCII.search(text)):
        word = _word(text[max(0, letter.start() - _WORD_REACH) : letter.start()], text[letter.start() :])
        warnings.append(
            f"The encoding is taken to be Windows-1252 (Western), which gives {word}. "
            f"If that is garbled, set encoding to {_OTHER_ENCODINGS}."
        )
    return Text(text.lstrip("\ufeff").rstrip("\x1a"), encoding.lower(), warnings)


def _detected(content: bytes) -> str:
    if content.isascii() and b"\0" not in content:  # the rest has nothing to add
        content = content[:_ENOUGH_ASCII]
    # chardet takes a first name such as BMI or ID3 for the signature of a picture or a song.
    rest = content[name.end() :] if (name := _FIRST_NAME.match(content)) else content
    # The only accent of a long file may be on its last line.
    found = chardet.detect(rest, max_bytes=max(1, len(rest)), include_encodings=GUESSED_ENCODINGS)
    if found["encoding"] is None:
        raise _not_text()
    return found["encoding"]


def _undecodable(error: UnicodeDecodeError, encoding: str) -> InputError:
    before = error.object[: error.start].decode(encoding, "replace")
    after = error.object[error.start : error.start + 2000].decode(encoding, "replace")
    if _is_binary(before[:2000] + after):
        return _not_text()
    line = before.count("\n") + 1
    return InputError(
        f"the file is taken to be {encoding} text, but line {line} is not: it reads {_word(before, after)}. "
        f"Name its encoding, such as utf-8, {_OTHER_ENCODINGS}.",
        ("encoding",),
    )


def _word(before: str, after: str) -> str:
    """The word that runs from the end of one text into the start of the other."""
    return quoted(
        _BETWEEN_WORDS.split(before[-_WORD_REACH:])[-1] + _BETWEEN_WORDS.split(after[:_WORD_REACH])[0]
    )


def _is_binary(text: str) -> bool:
    start = text[:2000]
    return len(_CONTROL.findall(start)) > len(start) / 50


def _not_text() -> InputError:
    return InputError("The file holds neither text nor a workbook. Save it as CSV or xlsx.")
