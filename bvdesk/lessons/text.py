"""Turns a lesson's Markdown and its $formulas$ into the small part of HTML that Qt also knows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from bvdesk.errors import InputError, quoted
from bvdesk.figures.palette import colour
from bvdesk.lessons.formulas import Typeface, lines_of, tidied

_NEEDS_LATEX = re.compile(r"\\|\{[^{}]*[{_^]")  # a command, or a script inside a script
_FORMULAS = ("math_inline", "math_inline_double", "math_block", "amsmath")  # kinds of token
# Code, which stays as it is; \( … \); and \[ … \].
_BRACKETED = re.compile(r"(`[^`]*`)|(?<!\\)\\\((.{1,600}?)\\\)|(?<!\\)\\\[(.{1,12000}?)\\\]", re.DOTALL)
_STRAY = re.compile(r"(?<![:\w])\\[A-Za-z]{2,}|^\$$")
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


def rich_text(
    text: str, face: Typeface | None = None, inline: bool = False, pieces: int | None = None
) -> str:
    """Markdown without links, images or HTML, which stay text. With no `face`, LaTeX shows as its source.

    With `pieces`, only so many are shown: see `piece_count`.
    """
    markdown, env = _markdown(), {"face": face, "inline": inline}
    tokens = _parsed(text, inline)
    if pieces is not None:
        tokens = list(_first_pieces(tokens, pieces))
    html: str = markdown.renderer.render(tokens, markdown.options, env)
    return html


def piece_count(text: str) -> int:
    """A piece is a paragraph, a list, a line of an `align` or a row of a table. A heading joins the next."""
    return sum(map(_pieces_in, _blocks(_parsed(text))))


def has_align(text: str) -> bool:
    return r"\begin" in text and any(map(lines_of, _latex_in(text)))


def stray_latex(text: str) -> list[str]:
    """A sentence about each piece of LaTeX that will show as it was typed, since it is in no formula."""
    if re.search("[\b\f]", text):
        return ["A backslash was lost. In TOML, put a text with LaTeX between single quotes."]
    words = (one.content for token in _parsed(text) for one in token.children or () if one.type == "text")
    found = (_STRAY.search(one) for one in words)
    return [
        f"{quoted(match.string[max(0, match.start() - 2) :])} is in no formula. Put one between dollar "
        "signs, "
        r"with no space inside them; in a table, write \vert for a bar."
        for match in found
        if match
    ]


def _parsed(text: str, inline: bool = False) -> list[Token]:
    """LaTeX's own brackets count as dollar signs."""
    text = _BRACKETED.sub(lambda one: one[1] or (f"${one[2].strip()}$" if one[2] else f"$${one[3]}$$"), text)
    tokens = _markdown().parseInline(text) if inline else _markdown().parse(text)
    for formula in _formulas_in(tokens):
        if _NEEDS_LATEX.search(formula.content):
            formula.content = tidied(formula.content)
    return tokens


def _blocks(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    ends = [at + 1 for at, token in enumerate(tokens) if token.level == 0 and token.nesting <= 0]
    return (tokens[start:end] for start, end in pairwise([0, *ends]))


def _formulas_in(tokens: Sequence[Token]) -> list[Token]:
    return [one for token in tokens for one in (token, *(token.children or ())) if one.type in _FORMULAS]


def _pieces_in(block: Sequence[Token]) -> int:
    if block[0].type == "table_open":
        return max(1, sum(token.type == "tr_open" for token in block) - 1)
    lines = sum(len(lines_of(token.content)) for token in _formulas_in(block))
    return lines or int(block[0].type != "heading_open")


def _first_pieces(tokens: Sequence[Token], count: int) -> Iterator[Token]:
    blocks = list(_blocks(tokens))
    if count >= sum(map(_pieces_in, blocks)):  # a last heading has no piece to join
        count += 1
    for block in blocks:
        if count <= 0:
            return
        if block[0].type == "table_open":
            _hide_rows(block, count)
        lines_left = count
        for formula in _formulas_in(block):
            if lines := lines_of(formula.content):
                formula.meta["lines"] = max(0, lines_left)
                lines_left -= len(lines)
        yield from block
        count -= _pieces_in(block)


def _hide_rows(table: Sequence[Token], shown: int) -> None:
    """They keep their room, so that the columns hold still."""
    row = -1
    for token in table:
        row += token.type == "tr_open"
        if row > shown:
            token.meta["is_hidden"] = True
            token.children = token.children and [one for one in token.children if one.type not in _FORMULAS]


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
    for token in _formulas_in(_parsed(text)) if _NEEDS_LATEX.search(text) else ():
        if _NEEDS_LATEX.search(token.content):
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
                html = env["face"].image_of(formula, is_display, token.meta.get("lines"))
    # A derivation starts at the margin, like the text that it belongs to.
    return f"{_paragraph(env, is_centred=not lines_of(formula))}{html}</p>\n" if token.block else html


def _spacing(env: Any) -> str:
    gap = (env["face"] or Typeface()).gap
    return f"margin-top: {gap}px; margin-bottom: {gap}px"


def _paragraph(env: Any, is_centred: bool) -> str:
    return f"""<p{' align="center"' * is_centred} style="{_spacing(env)}">"""


def _open_paragraph(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: Any) -> str:
    inside = tokens[at + 1].children or []
    is_display = len(inside) == 1 and inside[0].type in _FORMULAS
    return "" if tokens[at].hidden else _paragraph(env, is_display)


def _open_list(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: Any) -> str:
    token, pixels = tokens[at], (env["face"] or Typeface()).pixels
    indent, start = round(pixels * (1.5 if token.tag == "ol" else 1.1)), token.attrGet("start") or 1
    return (
        f'<{token.tag} start="{start}" style="{_spacing(env)}; margin-left: {indent}px; -qt-list-indent: 0">'
    )


def _open_item(_renderer: object, _tokens: object, _at: int, _options: object, env: Any) -> str:
    return f'<li style="margin-top: {(env["face"] or Typeface()).gap // 3}px">'


def _heading(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    """All of one size, below that of the lesson's title."""
    return "<h4>" if tokens[at].nesting == 1 else "</h4>\n"


def _open_cell(_renderer: object, tokens: Sequence[Token], at: int, _options: object, env: Any) -> str:
    token, face = tokens[at], env["face"] or Typeface()
    style = (
        f"{token.attrGet('style') or 'text-align:left'}; padding: {face.pixels / 3:.0f}px "
        f"{face.pixels * 0.8:.0f}px"
    )
    rule = colour("paper" if token.meta else "faint" if token.tag == "th" else "line", face.is_dark)
    side = style.partition(";")[0].removeprefix("text-align:")  # Qt heeds only the attribute
    hiding = "; color: transparent" * bool(token.meta)
    return f'<{token.tag} align="{side}" style="{style}; border-bottom: 1px solid {rule}{hiding}">'


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("zero").enable(
        ["list", "emphasis", "backticks", "escape", "fence", "heading", "table"]
    )
    markdown.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )
    markdown.use(amsmath_plugin)
    for name in _FORMULAS:
        markdown.add_render_rule(name, _formula)
    for name in ("heading_open", "heading_close"):
        markdown.add_render_rule(name, _heading)
    markdown.add_render_rule("paragraph_open", _open_paragraph)
    markdown.add_render_rule("table_open", lambda *_: '<table style="border-collapse: collapse">')
    for name in ("th_open", "td_open"):
        markdown.add_render_rule(name, _open_cell)
    for name in ("bullet_list_open", "ordered_list_open"):
        markdown.add_render_rule(name, _open_list)
    markdown.add_render_rule("list_item_open", _open_item)
    return markdown
