"""Turns a lesson's Markdown and its $formulas$ into the small part of HTML that Qt also knows."""

import re
from collections.abc import Sequence
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_FORMULA = re.compile(r"\$(?=\S)([^$]{1,400}?)(?<=\S)\$(?!\d)")
_SCRIPT = re.compile(r"([_^])(?:\{([^{}]*)\}|(\w))")
# A letter on its own is a variable; a word such as "sin" or "bias" stays upright.
_VARIABLE = re.compile(r"(?<![^\W\d_²³])(?<![&#])([^\W\d_²³¹½₀-₉Σ])(?![^\W\d_²³])")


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
    """Paragraphs, lists, **bold**, *italics*, `code` and $formulas$. Any other markup stays text."""
    html: str = _markdown().render(text)
    return html


def _parse_formula(state: StateInline, only_checks: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if found and not only_checks:
        state.push("formula", "", 0).content = " ".join(found[1].split())
    if found:
        state.pos = found.end()
    return found is not None


def _open_paragraph(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    is_display = _FORMULA.fullmatch(tokens[at + 1].content) is not None
    return "" if tokens[at].hidden else '<p align="center">' if is_display else "<p>"


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("zero").enable(["list", "emphasis", "backticks"])
    markdown.inline.ruler.push("formula", _parse_formula)
    markdown.add_render_rule("formula", lambda _, tokens, at, *__: typeset(tokens[at].content))
    markdown.add_render_rule("paragraph_open", _open_paragraph)
    markdown.add_render_rule(
        "bullet_list_open", lambda *_: '<ul style="margin-left: 14px; -qt-list-indent: 0">'
    )
    return markdown
