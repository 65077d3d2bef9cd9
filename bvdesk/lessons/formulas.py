"""Draws LaTeX formulas as SVG with ziamath, which runs no TeX. Its first use is slow."""

import re
from base64 import b64encode
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from itertools import accumulate
from threading import Lock
from typing import Any
from xml.etree import ElementTree

from bvdesk.errors import InputError, foreign_code, quoted
from bvdesk.figures.palette import colour

MAX_LENGTH, MAX_DEPTH, MAX_EMS, MAX_LINES = 600, 8, 80, 20  # the length is that of one line
TERM_COLOURS = {"noise": "muted", "bias": "bias2", "variance": "variance", "truth": "bayes"}
EM = 20  # the units that formulas are laid out in
ENLARGED = 1.2  # the formulas' letters are smaller than the text's at the same size
LINE_GAP, PAIR_GAP, MARGIN = 0.55 * EM, 1.5 * EM, 0.08 * EM
_ALIGN = re.compile(r"\\begin\{(align(?:ed|\*)?|eqnarray\*?)\}(.*)\\end\{\1\}", re.DOTALL)
_MARKS = re.compile(r"\\(?:begin|end|left|right)(?![A-Za-z])|\\\\(?:\[[\d.]+\w\w\])?|\\.|[{}&]")
_MACROS = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|DeclareMathOperator)\b")
_NUMBERING = re.compile(
    r"(?<!\\)%.*|\\(?:nonumber|notag|nolimits)\b|\\(?:label|tag)\*?\{[^{}]*\}"
)  # and comments
_NAMED_COLOUR = re.compile(r"(?<=color\{)[^{}]*")

_lock = Lock()  # ziamath's fonts are read through one file position


@dataclass(frozen=True)
class Typeface:
    """How the text around a formula looks."""

    pixels: float = 15  # the size of its font
    ink: str = "ink"  # a name in the palette
    is_dark: bool = False
    sharpness: float = 3  # the image's dots for each pixel, where it is not drawn as outlines
    # Qt cannot lower an image by a given depth. It can put its middle this far above the baseline.
    middle: float | None = None
    widest: float = 10_000  # pixels; a wider formula is made smaller

    @property
    def gap(self) -> int:
        """Between paragraphs, in pixels."""
        return round(0.7 * self.pixels)

    def image_of(self, formula: str, is_display: bool, lines: int | None = None) -> str:
        """An HTML image that stands on the baseline. Raises an `InputError` if the formula has a fault.

        With `lines`, only so many of an `align` are shown, and all but the last of them are grey.
        """
        return _image(self, formula, is_display, lines)


@dataclass(frozen=True)
class _Outlines:
    """A formula's lines as SVG elements, with its size. The first line's baseline lies at 0."""

    lines: tuple[str, ...]
    width: float
    above: float
    below: float


def is_warm() -> bool:
    """Whether a formula has been drawn already, so that the next takes milliseconds."""
    return _outlines.cache_info().currsize > 0


def tidied(formula: str) -> str:
    """On one line, and without what only a document needs: comments, labels and numbers."""
    return " ".join(_NUMBERING.sub("", formula).replace(r"\operatorname*", r"\operatorname").split())


def lines_of(formula: str) -> list[str]:
    """Those of an `align`. Any other formula has none."""
    if not (found := _ALIGN.fullmatch(formula.strip())):
        return []
    body = re.sub(r"&([^&]{1,12})&", r"&\1", found[2]) if found[1].startswith("eqn") else found[2]
    return [line for line in _split(body, "\\\\") if line.strip()]


def _split(formula: str, separator: str) -> list[str]:
    """At each separator that stands in no group and no environment."""
    parts, start, depth = [], 0, 0
    for mark in _MARKS.finditer(formula):
        depth += _nesting(mark[0])
        if depth == 0 and mark[0].startswith(separator):
            parts.append(formula[start : mark.start()])
            start = mark.end()
    return [*parts, formula[start:]]


def _nesting(mark: str) -> int:
    return (mark in ("{", r"\left", r"\begin")) - (mark in ("}", r"\right", r"\end"))


@lru_cache(maxsize=256)
def _image(face: Typeface, formula: str, is_display: bool, lines: int | None) -> str:
    drawn = _outlines(formula, is_display)
    scale = min(ENLARGED * face.pixels / EM, face.widest / drawn.width)
    above, below = drawn.above, drawn.below
    style = f"vertical-align: {-below * scale:.1f}px"
    if face.middle is not None and not is_display:
        lift = face.middle / scale
        reach = max(above - lift, below + lift)
        above, below, style = reach + lift, reach - lift, "vertical-align: middle"
    shown = drawn.lines[:lines]
    groups = "".join(
        line.replace(
            '="black"', f'="{colour("muted" if lines and at < len(shown) else face.ink, face.is_dark)}"'
        )
        for at, line in enumerate(shown, 1)
    )
    for name, painted in TERM_COLOURS.items():
        groups = groups.replace(f'="{name}"', f'="{colour(painted, face.is_dark)}"')
    width, height = max(1, round(drawn.width * scale)), max(1, round((above + below) * scale))
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{round(width * face.sharpness)}" '
        f'height="{round(height * face.sharpness)}" '
        f'viewBox="0 {-above:.2f} {drawn.width:.2f} {above + below:.2f}">{groups}</svg>'
    )
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img alt="{escape(formula)}" width="{width}" height="{height}" style="{style}" src="{source}">'


@lru_cache(maxsize=512)
def _outlines(formula: str, is_display: bool) -> _Outlines:
    """As in LaTeX, the columns of an `align` are flush right and flush left in turn."""
    lines = lines_of(formula)
    if len(lines) > MAX_LINES:
        raise InputError(f"The formula {quoted(formula)} has over {MAX_LINES} lines.")
    for line in lines or [formula]:
        _check(line)
    with _lock:
        # The empty group keeps the space before a leading equals sign.
        rows = [
            [_laid_out("{}" * (at % 2) + cell, True) for at, cell in enumerate(_split(line, "&"))]
            for line in lines
        ] or [[_laid_out(formula, is_display)]]
        widths = [
            max(row[at].bbox.xmax for row in rows if at < len(row)) for at in range(max(map(len, rows)))
        ]
        lefts = list(accumulate((one + PAIR_GAP * (at % 2) for at, one in enumerate(widths)), initial=0.0))
        start = MARGIN - min(0, *(row[0].bbox.xmin for row in rows))
        above = max(cell.bbox.ymax for cell in rows[0])
        bottom, groups = -above - LINE_GAP, []
        for row in rows:
            baseline, group = (
                bottom + LINE_GAP + max(cell.bbox.ymax for cell in row),
                ElementTree.Element("g"),
            )
            for at, cell in enumerate(row):
                indent = widths[at] - cell.bbox.xmax if at % 2 == 0 and len(widths) > 1 else 0
                cell.draw(start + lefts[at] + indent, baseline, group)
            bottom = baseline - min(cell.bbox.ymin for cell in row)
            groups.append(ElementTree.tostring(group, encoding="unicode"))
    width = start + lefts[-2] + widths[-1] + MARGIN
    if not (2 * MARGIN < width <= MAX_EMS * EM and above + bottom <= MAX_EMS * EM):
        raise InputError(f"The formula {quoted(formula)} cannot be drawn: it is empty or too large.")
    return _Outlines(tuple(groups), width, above + MARGIN, bottom + MARGIN)


def _check(line: str) -> None:
    depths = list(accumulate((_nesting(mark) for mark in _MARKS.findall(line)), initial=0))
    if len(line) > MAX_LENGTH or max(depths) > MAX_DEPTH:
        raise InputError(
            f"The formula {quoted(line)} has over {MAX_LENGTH} characters or {MAX_DEPTH} levels."
        )
    if depths[-1] or min(depths) < 0:
        raise InputError(
            f"The formula {quoted(line)} cannot be drawn: a brace, a \\left or a \\begin has no partner."
        )
    if _MACROS.search(line):  # a few of them can expand without end
        raise InputError(f"The formula {quoted(line)} defines a macro. Write it out.")
    for name in _NAMED_COLOUR.findall(line):
        if not (name in TERM_COLOURS or re.fullmatch("#[0-9a-fA-F]{6}", name) or _is_web_colour(name)):
            raise InputError(f"There is no colour {quoted(name)}. The terms' are {', '.join(TERM_COLOURS)}.")


def _is_web_colour(name: str) -> bool:
    from PIL.ImageColor import colormap

    return name.lower() in colormap


def _laid_out(formula: str, is_display: bool) -> Any:
    """ziamath's tree of boxes, which has a `bbox` and can `draw`."""
    from ziamath.config import config
    from ziamath.zmath import Latex

    config.svg2 = False  # Qt draws no <symbol>
    spelled = _spelled(formula)
    try:
        with foreign_code():  # on bad LaTeX it raises errors of any class
            drawn = Latex(spelled, size=EM, inline=not is_display)
            drawn.svgxml()
    except InputError:
        cause = "a command lacks an argument, or stands in the wrong place"
        raise InputError(f"The formula {quoted(formula.strip())} cannot be drawn: {cause}.") from None
    for text in drawn.mathml.itertext():
        if unknown := re.fullmatch(r"\\[A-Za-z]+", text):
            raise InputError(f"The formula {quoted(formula.strip())} has the unknown command {unknown[0]}.")
    return drawn.node


def _spelled(formula: str) -> str:
    """ziamath puts the words of a `\\text` into XML as they are."""

    def escaped(text: re.Match[str]) -> str:
        return escape(re.sub(r"\\([&%$#_])", r"\1", text[0]), quote=False)

    return re.sub(r"(?<=\\text\{)[^{}]*", escaped, formula) if formula.strip() else "{}"
