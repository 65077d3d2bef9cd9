"""Finds installed fonts for the letters that our own fonts lack."""

from functools import cache
from typing import NamedTuple
from unicodedata import category

from matplotlib import font_manager
from matplotlib.ft2font import FaceFlags, FT2Font, StyleFlags

from bvdesk.figures.palette import FONT, font_files


class Font(NamedTuple):
    """An installed font, and which of the sought letters it has."""

    path: str
    name: str
    letters: set[str]  # of those that were sought
    is_plain: bool  # neither bold nor italic
    is_truetype: bool  # its outlines are not PostScript's

    def merit(self, sought: set[str]) -> tuple[int, ...]:
        return len(self.letters & sought), self.is_plain, self.is_truetype, "Sans" in self.name


@cache
def families() -> list[str]:
    """The window's font, and matplotlib's own for the signs that it lacks."""
    for path in font_files():
        font_manager.fontManager.addfont(path)
    return [FONT, "DejaVu Sans"]


def extra_fonts(text: str) -> tuple[list[Font], set[str]]:
    """Installed fonts for the letters that the default font lacks, and the letters that none has."""
    defaults = [
        FT2Font(font_manager.findfont(font_manager.FontProperties(family=[name]))) for name in families()
    ]
    visible = {letter for letter in set(text) if category(letter) not in ("Cc", "Cf")}
    missing = visible.difference(*(_letters_in(default, visible) for default in defaults))
    candidates, chosen = _fonts_with(missing) if missing else [], []
    while useful := [font for font in candidates if font.letters & missing]:
        best = max(useful, key=lambda font: font.merit(missing))
        chosen.append(best)
        missing -= best.letters
    return chosen, missing


def _fonts_with(letters: set[str]) -> list[Font]:
    """From the files: matplotlib's own list never learns of a font that is installed later."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        try:
            face = FT2Font(path)
        except (OSError, RuntimeError):  # FreeType cannot read it
            continue
        name = f"{face.family_name} {face.style_name}"
        is_placeholder = "LastResort" in name.replace(" ", "")  # it has a box for every letter
        if face.scalable and FaceFlags.COLOR not in face.face_flags and not is_placeholder:
            is_plain, profile = face.style_flags == StyleFlags.NORMAL, face.get_sfnt_table("maxp")
            is_truetype = profile is not None and profile["version"] == (1, 0)
            fonts.append(Font(path, name, _letters_in(face, letters), is_plain, is_truetype))
    return fonts


def _letters_in(face: FT2Font, letters: set[str]) -> set[str]:
    return {letter for letter in letters if face.get_char_index(ord(letter))}


def registered(font: Font) -> str:
    """The family name by which matplotlib now finds this very file."""
    entry = font_manager.FontEntry(fname=font.path, name=font.name, size="scalable")
    if entry not in font_manager.fontManager.ttflist:
        font_manager.fontManager.ttflist.append(entry)
    return font.name
