"""Writes to terminals whose encoding lacks some of our letters, such as Windows' cp1252."""

import codecs
import io
import sys
from unicodedata import name, normalize

_SIGNS = {"−": "-", "–": "-", "±": "+/-", "×": "x", "…": "...", "≤": "<=", "≥": ">=", "²": "^2", "³": "^3"}
_SIGNS |= {"·": "*", "≈": "~", "½": "1/2", "‖": "||", "Σ": "sum", "λ": "lambda", "ı": "i"}


def _spelled(letter: str) -> str:
    if letter in _SIGNS:
        return _SIGNS[letter]
    words = name(letter, "").split()
    if words[:1] == ["GREEK"] and len(words) == 4:
        return words[3].lower() if letter.islower() else words[3].capitalize()
    bare = normalize("NFKD", letter).encode("ascii", "ignore") or letter.encode("ascii", "backslashreplace")
    return bare.decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_spelled, error.object[error.start : error.end])), error.end


codecs.register_error("spell_out", _spell_out)


def spell_out_missing_letters() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell_out")


def as_printed(text: str) -> str:
    """The text as standard output will show it, for lining up columns."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "spell_out").decode(encoding)


def tell(message: str) -> None:
    print(f"bvdesk: {message}", file=sys.stderr)
