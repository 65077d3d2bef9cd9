import unicodedata

import pytest

from bvdesk.export.sheets import Heading, Sheet
from bvdesk.export.table_formats import latex_lines


def table(name, notes=()):
    return "".join(
        latex_lines(Sheet("Results", [Heading("learner", "learner", is_text=True)], [[name]], notes))
    )


def letters(first, last):
    return "".join(letter for letter in map(chr, range(ord(first), ord(last) + 1)) if letter.isalpha())


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("α = 1, Σ", r"$\alpha$ = 1, $\Sigma$"),
        ("Dvořák, Alpaydın, naïve", r"Dvo\v{r}\'{a}k, Alpayd\i{}n, na\"{\i}ve"),
        (unicodedata.normalize("NFD", "é"), r"\'{e}"),
        ("x₁ wᵀ", r"x\textsubscript{1} w\textsuperscript{T}"),
        ("θ̂ ≠ ½", r"$\hat{\mbox{$\theta$}}$ $\ne$ $\frac{1}{2}$"),
        ("50％", r"50\%"),
        ("bell\x07s", "bell s"),
    ],
)
def test_letters_and_symbols_become_commands(name, written):
    assert f"\n{written} \\\\\n" in table(name)


@pytest.mark.parametrize(
    "name",
    [
        letters("Ά", "ώ") + letters("ἀ", "ῼ"),
        letters("À", "ž") + letters("Ḁ", "ẕ") + letters("Ạ", "ỹ") + "ȘșȚțǎǖ",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿᵀ₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼ",
        "±·½×–‖…−√∞≈≠≤≥°µ€£",
    ],
    ids=["Greek", "Latin", "scripts", "symbols"],
)
def test_what_pdflatex_can_set_is_plain_ascii(name):
    assert table(name).isascii()
    assert "XeLaTeX" not in table(name)


@pytest.mark.parametrize("name", ["決定木がモデル", "Линейный", "선형", "x" + "\u0301" * 2000], ids=len)
def test_what_pdflatex_cannot_set_is_kept_under_a_comment_that_names_the_engine(name):
    text = table(f"{name} α")
    assert rf"{name} $\alpha$" in text
    assert text.startswith("%")
    assert "XeLaTeX" in text.splitlines()[0]


def test_another_script_in_a_note_needs_no_other_engine():
    assert table("tree", ["決定木\nfailed"]).startswith("% 決定木 failed\n\\begin")
