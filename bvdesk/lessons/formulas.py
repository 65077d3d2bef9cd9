"""Draws LaTeX formulas with matplotlib's mathtext, which runs no TeX. Its first use is slow."""

import io
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from threading import Lock

import numpy as np

from bvdesk.errors import InputError, quoted

MAX_LENGTH, MAX_DEPTH, MAX_EMS = 600, 8, 80
# Everyday commands that mathtext knows under another name, or can do without.
_SYNONYMS = {"le": r"\leq", "ge": r"\geq", "tfrac": r"\frac", "mbox": r"\text", "textrm": r"\text"}
_SYNONYMS |= {
    "lVert": r"\Vert",
    "rVert": r"\Vert",
    "lvert": r"\vert",
    "rvert": r"\vert",
    "bm": r"\boldsymbol",
}
_SYNONYMS |= {"implies": r"\Rightarrow", "iff": r"\Leftrightarrow", "textbf": r"\mathbf"}
_SYNONYMS |= dict.fromkeys(("displaystyle", "textstyle", "limits", "nolimits"), " ")
_SYNONYMS |= {size + side: " " for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")}
_lock = Lock()  # mathtext has one parser


@dataclass(frozen=True)
class Typeface:
    """How the text around a formula looks."""

    pixels: float = 15  # the size of its font
    ink: str = "#1b1f24"
    sharpness: float = 3  # the image's dots for each pixel
    # Qt cannot lower an image by a given depth. It can put its middle this far above the baseline.
    middle: float | None = None
    widest: float = 10_000  # pixels; a wider formula is made smaller

    def image_of(self, formula: str, is_display: bool) -> str:
        """An HTML image that stands on the baseline. Raises an `InputError` if the formula has a fault."""
        return _image(self, formula, is_display)


def is_warm() -> bool:
    """Whether a formula has been drawn already, so that the next takes milliseconds."""
    return _image.cache_info().currsize > 0


@lru_cache(maxsize=512)
def _image(face: Typeface, formula: str, is_display: bool) -> str:
    from matplotlib.colors import to_rgb
    from matplotlib.image import imsave

    mask, depth = _drawn(
        _spelled(formula, is_display), face.pixels * face.sharpness, face.widest / face.pixels
    )
    if face.middle is None:
        style = f"vertical-align: {-depth / face.sharpness:.1f}px"
    else:
        excess = round(len(mask) - 2 * (depth + face.middle * face.sharpness))
        mask, style = np.pad(mask, ((max(0, -excess), max(0, excess)), (0, 0))), "vertical-align: middle"
    dots = np.empty((*mask.shape, 4), np.uint8)
    dots[..., :3], dots[..., 3] = np.round(255 * np.array(to_rgb(face.ink))), mask
    png = io.BytesIO()
    imsave(png, dots, format="png")
    height, width = (round(size / face.sharpness) for size in mask.shape)
    source = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    return f'<img alt="{escape(formula)}" width="{width}" height="{height}" style="{style}" src="{source}">'


def _spelled(formula: str, is_display: bool) -> str:
    depths = np.cumsum([0, *(1 if mark in ("{", r"\left") else -1 for mark in _groups(formula))])
    if len(formula) > MAX_LENGTH or depths.max() > MAX_DEPTH:
        raise InputError(
            f"The formula {quoted(formula)} has over {MAX_LENGTH} characters or {MAX_DEPTH} levels."
        )
    if r"\begin" in formula:
        raise InputError(f"The formula {quoted(formula)} has an environment. Write each line as a formula.")
    synonyms = _SYNONYMS | ({"frac": r"\dfrac"} if is_display else {})
    formula = re.sub(r"\\([tdc]?frac)\s*(\d)\s*(\d)", r"\\\1{\2}{\3}", formula)
    return re.sub(r"\\([A-Za-z]+)", lambda command: synonyms.get(command[1], command[0]), formula)


def _groups(formula: str) -> list[str]:
    return re.findall(r"[{}]|\\left\b|\\right\b", formula)


def _drawn(formula: str, dots: float, most_ems: float) -> tuple[np.ndarray, float]:
    """The ink's strength at each dot, and how many rows lie below the baseline."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    def font(size: float) -> FontProperties:
        return FontProperties(size=size, math_fontfamily="dejavusans")

    with _lock:
        try:
            outline = MathTextParser("path").parse(f"${formula}$", 72, font(10))
            if not (0 < outline.width <= 10 * MAX_EMS and outline.height <= 10 * MAX_EMS):
                raise ValueError("it is empty or too large")
            size = dots * min(1, 10 * most_ems / outline.width)
            drawn = MathTextParser("agg").parse(f"${formula}$", 72, font(size), antialiased=True)
        except (ValueError, RecursionError) as error:
            cause = re.sub(r"^\w+: |\s*\(at char.*|, found .*", "", str(error).strip().splitlines()[-1])
            raise InputError(f"The formula {quoted(formula)} cannot be drawn: {cause}.") from None
    return np.array(drawn.image), float(drawn.depth) + 0.7  # the image has a margin that this leaves out
