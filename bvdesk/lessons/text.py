"""Turns a lesson's Markdown and its $formulas$ into the small part of HTML that Qt also knows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from bvdesk.errors import InputError
from bvdesk.lessons.formulas import Typeface

_NEEDS_LATEX = re.compile(r"\\|\{[^{}]*[{_^]")  # a command, or a script inside a script
_SCRIPT = re.compile(r"([_^])(?:\{([^{}]*)\}|(\w))")
# A letter on its own is a variable; a word such as "sin" or "bias" stays upright.
_VARIABLE = re.compile(r"(?<![^\W\d_²³])(?<![&#])([^\W\d_²³¹½₀-₉Σ])(?![^\W\d_²³])")


def typeset(formula: str) -> str:
    """A formula in Unicode with plain scripts stays text, which wraps and needs no slow import."""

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


def rich_text(text: str, face: Typeface | None = None, inline: bool = False) -> str:
    """Markdown without links, images or HTML, which stay text. With no `face`, LaTeX shows as its source."""
    html: str = (_markdown().renderInline if inline else _markdown().render)(
        text, {"face": face, "inline": inline}
    )
    return html


def has_latex(text: str) -> bool:
    return any(_latex_in(text))


def formula_faults(text: str) -> list[str]:
    faults = []
    for formula in _latex_in(text):
        try:
            Typeface().image_of(formula, is_display=False)
        except InputError as error:
            faults.append(str(error))
    return faults


def _latex_in(text: str) -> Iterator[str]:
    for block in _markdown().parse(text) if _NEEDS_LATEX.search(text) else ():
        for token in (block, *(block.children or ())):
            if token.type.startswith("math_") and _NEEDS_LATEX.search(token.content):
                yield " ".join(token.content.split())


def _formula(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: Any) -> str:
    token = tokens[at]
    formula = " ".join(token.content.split())
    is_display = token.type != "math_inline" or (len(tokens) == 1 and not env["inline"])
    if not _NEEDS_LATEX.search(formula):
        html = typeset(formula)
    else:
        html = f"<code>{escape(formula)}</code>"
        if env["face"]:
            with suppress(InputError):  # checking the lesson names the fault
                html = env["face"].image_of(formula, is_display)
    return f'<p align="center">{html}</p>\n' if token.block else html


def _open_paragraph(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    inside = tokens[at + 1].children or []
    is_display = len(inside) == 1 and inside[0].type.startswith("math_")
    return "" if tokens[at].hidden else '<p align="center">' if is_display else "<p>"


def _heading(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    """All of one size, below that of the lesson's title."""
    return "<h4>" if tokens[at].nesting == 1 else "</h4>\n"


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("zero").enable(
        ["list", "emphasis", "backticks", "escape", "fence", "heading", "table"]
    )
    markdown.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )
    for name in ("math_inline", "math_inline_double", "math_block"):
        markdown.add_render_rule(name, _formula)
    for name in ("heading_open", "heading_close"):
        markdown.add_render_rule(name, _heading)
    markdown.add_render_rule("paragraph_open", _open_paragraph)
    markdown.add_render_rule("table_open", lambda *_: '<table cellpadding="3">')
    markdown.add_render_rule(
        "bullet_list_open", lambda *_: '<ul style="margin-left: 14px; -qt-list-indent: 0">'
    )
    return markdown
