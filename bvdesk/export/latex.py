"""Turns plain text into LaTeX that pdflatex sets with no package. Other scripts are kept, with a notice.

pylatexenc does not suit: many of its commands need a package, and it lacks most letters with two accents.
"""

import unicodedata
from collections.abc import Iterable, Iterator


def _table(template: str, pairs: str) -> dict[str, str]:
    """Each word of `pairs` is a character, followed by what stands for @ in `template`."""
    return {pair[0]: template.replace("@", pair[1:]) for pair in pairs.split()}


_GREEK = _table(
    r"$\@$",
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho "
    "σsigma ςvarsigma τtau υupsilon φvarphi χchi ψpsi ωomega ϵepsilon ϑvartheta ϕphi ϖvarpi ϱvarrho "
    "ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega",
) | _table("@", "ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX ο$o$")
_MATHEMATICS = _table(
    r"$\@$",
    "±pm ∓mp ×times ÷div ·cdot ⋅cdot ∗ast ∘circ •bullet ≤le ≥ge ≠ne ≈approx ≡equiv ∼sim ≪ll ≫gg ∝propto "
    "∞infty √surd ∑sum ∏prod ∫int ∂partial ∇nabla ∆Delta ‖| ∥parallel ⊥perp ∈in ∉notin ⊂subset ∩cap ∪cup "
    "∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee →to ←leftarrow ↔leftrightarrow ↑uparrow ↓downarrow "
    "⇒Rightarrow ⟨langle ⟩rangle ℓell ħhbar",
) | _table("$@$", r"−- ²^2 ³^3 °^\circ ′' ″''")
_TEXT = _table(
    r"\@{}",
    r"\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater |textbar …ldots ßss æae ÆAE "
    "œoe ŒOE øo ØO łl ŁL ıi ȷj ¡textexclamdown ¿textquestiondown §S ¶P †dag ‡ddag ©copyright ®textregistered "
    "™texttrademark £pounds €texteuro ¥textyen ¢textcent ₩textwon ¤textcurrency ‰textperthousand "
    "¦textbrokenbar ƒtextflorin",
)
# The default font encoding lacks these.
_T1_TEXT = _table(
    r"\UseTextSymbol{T1}{\@}",
    "ðdh ÐDH þth ÞTH đdj ĐDJ ŋng ŊNG «guillemotleft »guillemotright ‹guilsinglleft ›guilsinglright "
    "„quotedblbase ‚quotesinglbase",
)
_CHARACTERS = (
    _GREEK
    | _MATHEMATICS
    | _TEXT
    | _T1_TEXT
    | {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | _table("@", r"[{[} *{*} ‐- –-- —--- ‘{`} ’{'} ʼ{'} ʻ{`} ʹ{'} “{``} ”{''} ⁄/ ĸ\textsc{k}")
    | _table(r"\mbox{\rlap{-}@}", "ŧt ŦT")
    | {"Ħ": r"\mbox{\rlap{\raisebox{.6ex}{--}}H}"}
    | {"\N{NO-BREAK SPACE}": "~", "\N{SOFT HYPHEN}": r"\-", "\N{ZERO WIDTH SPACE}": "", "\ufeff": ""}
    | {chr(code): " " for code in (*range(32), *range(127, 160))}  # TeX refuses control characters
)
_ASCII = str.maketrans({mark: command for mark, command in _CHARACTERS.items() if mark.isascii()})

# Accents, by their Unicode names less "COMBINING". @ is the letter.
# TeX's text accents go on one Latin letter; its math accents also go on Greek, and on one another.
_TEXT_AND_MATH_ACCENTS = {
    "GRAVE ACCENT": ("`", "grave"),
    "ACUTE ACCENT": ("'", "acute"),
    "CIRCUMFLEX ACCENT": ("^", "hat"),
    "TILDE": ("~", "tilde"),
    "GREEK PERISPOMENI": ("~", "tilde"),
    "MACRON": ("=", "bar"),
    "OVERLINE": ("=", "bar"),
    "BREVE": ("u", "breve"),
    "DOT ABOVE": (".", "dot"),
    "DIAERESIS": ('"', "ddot"),
    "RING ABOVE": ("r", "mathring"),
    "CARON": ("v", "check"),
}
_OTHER_ACCENTS = {
    "DOUBLE ACUTE ACCENT": r"\H{@}",
    "CEDILLA": r"\c{@}",
    "DOT BELOW": r"\d{@}",
    "MACRON BELOW": r"\b{@}",
    "COMMA BELOW": r"\textcommabelow{@}",
    "OGONEK": r"{\fontencoding{T1}\selectfont\k{@}}",
    "HORN": r"\mbox{@\kern-.15em\raisebox{-.3ex}{'}}",
    "COMMA ABOVE": "{'}@",
    "REVERSED COMMA ABOVE": "{`}@",
    "GREEK YPOGEGRAMMENI": r"@$_\iota$",
    "HOOK ABOVE": r"$\stackrel{,}{\mbox{@}}$",
    "INVERTED BREVE": r"$\stackrel{\frown}{\mbox{@}}$",
    "DOUBLE GRAVE ACCENT": r"$\grave{\grave{\mbox{@}}}$",
    "RING BELOW": r"$\mathop{\mbox{@}}\limits_\circ$",
    "BREVE BELOW": r"$\mathop{\mbox{@}}\limits_\smile$",
    "TILDE BELOW": r"$\mathop{\mbox{@}}\limits_\sim$",
    "CIRCUMFLEX ACCENT BELOW": r"$\mathop{\mbox{@}}\limits_\wedge$",
    "DIAERESIS BELOW": r"$\mathop{\mbox{@}}\limits_{..}$",
}
_MOST_ACCENTS = 3  # on one letter
_FORMS = {"<super>": r"\textsuperscript{@}", "<sub>": r"\textsubscript{@}"}


def escaped(text: str) -> str:
    """ASCII, but for the letters that pdflatex cannot set, which stay as they are."""
    if text.isascii():
        return text.translate(_ASCII)
    pieces = []
    for letter in _letters(unicodedata.normalize("NFC", text)):
        command = _command(letter)
        pieces.append(command if command.isascii() else letter)
    return "".join(pieces)


def comment(text: str) -> str:
    return f"% {escaped(' '.join(text.split()))}"


def engine_comment(lines: Iterable[str]) -> list[str]:
    """Comment lines that say how to compile these escaped lines; none if pdflatex will do."""
    if all(line.isascii() for line in lines):
        return []
    return [
        "% pdflatex cannot set some letters of this table. Compile it with XeLaTeX or LuaLaTeX and a font",
        r"% that has them, for example: \usepackage{fontspec} \setmainfont{Noto Serif CJK SC}",
    ]


def _letters(text: str) -> Iterator[str]:
    """Each character, with the combining accents that follow it."""
    start = 0
    for end in range(1, len(text) + 1):
        if end == len(text) or not unicodedata.combining(text[end]):
            yield text[start:end]
            start = end


def _command(letter: str) -> str:
    """For one of `_letters`. It is not ASCII if there is none."""
    if letter in _CHARACTERS:
        return _CHARACTERS[letter]
    decomposed = unicodedata.normalize("NFD", letter)
    if len(decomposed) > 1 + _MOST_ACCENTS:
        return letter
    if len(decomposed) > 1:
        return _accented(decomposed[:-1], decomposed[-1])
    plain = unicodedata.normalize("NFKC", letter)  # of a superscript, a ligature or a fraction
    if plain == letter:
        return letter
    form = unicodedata.decomposition(letter).partition(" ")[0]
    if form == "<fraction>":
        above, _, below = plain.partition("\N{FRACTION SLASH}")
        return rf"$\frac{{{above}}}{{{below}}}$"
    return _FORMS.get(form, "@").replace("@", escaped(plain))


def _accented(base: str, accent: str) -> str:
    name = unicodedata.name(accent, "").removeprefix("COMBINING ")
    if name in _OTHER_ACCENTS:
        return _OTHER_ACCENTS[name].replace("@", _command(base))
    if name not in _TEXT_AND_MATH_ACCENTS:
        return base + accent
    in_text, in_math = _TEXT_AND_MATH_ACCENTS[name]
    if base.isascii() and base.isalpha():
        dotless = f"\\{base}" if base in "ij" else base
        return f"\\{in_text}{{{dotless}}}"
    return rf"$\{in_math}{{\mbox{{{_command(base)}}}}}$"
