"""Typesets the formulas between dollar signs in lessons, as the small part of HTML that Qt also knows."""

import re
from html import escape

_FORMULA = re.compile(r"\$(?=\S)([^$\n]{1,400}?)(?<=\S)\$(?!\d)")
_SCRIPT = re.compile(r"([_^])(?:\{([^{}]*)\}|(\w))")
# A letter on its own is a variable; a word such as "sin" or "bias" stays upright.
_VARIABLE = re.compile(r"(?<![^\W\d_²³])(?<![&#])([^\W\d_²³¹½₀-₉Σ])(?![^\W\d_²³])")
_SPAN = re.compile(r"\*\*(?=\S)([^*\n]+?)\*\*|\*(?=\S)([^*\n]+?)\*|`([^`\n]+)`")


def typeset(formula: str) -> str:
    def slanted(text: str) -> str:
        return _VARIABLE.sub(r"<i>\1</i>", escape(text, quote=False)).replace("-", "−")

    if len(formula) < 24:  # a short one is not broken across lines
        formula = formula.replace(" ", "\N{NO-BREAK SPACE}")
    pieces, end = [], 0
    for match in _SCRIPT.finditer(formula):
        tag = "sub" if match[1] == "_" else "sup"
        pieces += [
            slanted(formula[end : match.start()]),
            f"<{tag}>{slanted(match[2] or match[3] or '')}</{tag}>",
        ]
        end = match.end()
    return "".join([*pieces, slanted(formula[end:])])


def rich_text(text: str) -> str:
    """Paragraphs, "- " lists, **bold**, *italics*, `code` and $formulas$. Any other markup stays text."""
    blocks = []
    for block in filter(str.strip, re.split(r"\n\s*\n", text)):
        block = block.strip()
        if block.startswith("- "):
            items = (f"<li>{_inline(item)}</li>" for item in re.split(r"\n\s*- ", block[2:]))
            blocks.append(f'<ul style="margin-left: 14px; -qt-list-indent: 0">{"".join(items)}</ul>')
        else:
            is_display = _FORMULA.fullmatch(block) is not None
            blocks.append(
                f'<p align="center">{_inline(block)}</p>' if is_display else f"<p>{_inline(block)}</p>"
            )
    return "".join(blocks)


def _inline(text: str) -> str:
    def emphasised(match: re.Match[str]) -> str:
        tag = ("b", "i", "code")[(match.lastindex or 1) - 1]
        return f"<{tag}>{match[match.lastindex or 1]}</{tag}>"

    pieces = _FORMULA.split(" ".join(text.split()))
    return "".join(
        typeset(piece) if place % 2 else _SPAN.sub(emphasised, escape(piece))
        for place, piece in enumerate(pieces)
    )
