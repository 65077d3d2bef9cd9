"""What a student is told once a question is answered: the key and the reasons, as Markdown."""

import re

from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.errors import InputError
from bvdesk.figures.wording import number
from bvdesk.lessons.marking import expected_text, mark, terms_of_choices
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.record import Answer, Results

VERDICTS = {"right": "Right.", "wrong": "Not right.", "check": "", "read": "", "blank": ""}


def literal(text: str) -> str:
    """Markdown that shows exactly this text."""
    return re.sub(r"([\\`*_$#|+.-])", r"\\\1", " ".join(text.split()))


def key_in_words(question: Question, run: Results | None, has_other_settings: bool = False) -> str:
    """Empty while the run that it is read from goes on."""
    try:
        expected = expected_text(question, run)
    except InputError as error:
        return literal(str(error)) if run else ""
    title = "Result" if isinstance(question.answer, OwnResult) else "Answer"
    title += " with the step's own settings" * has_other_settings
    return f"{title}: **{expected if question.choices else literal(expected)}**"


def evidence_in_words(question: Question, run: Results | None) -> str:
    """The numbers that a computed choice rests on, since the step's picture need not show them."""
    if not (isinstance(key := question.answer, OwnResult) and question.choices):
        return ""
    try:
        terms = terms_of_choices(question, key, run)
    except InputError:  # the key says so
        return ""
    each = (
        f"{number(term.value)} {'at' if choice[-1].isdigit() and not choice[0].isalpha() else 'for'} {choice}"
        for choice, term in terms.items()
    )
    return f"Measured {TERM_TITLES[key.measured_term]}: {', '.join(each)}."


def guess_in_words(question: Question, guess: str, run: Results | None) -> str:
    if not guess:
        return ""
    verdict = mark(question, Answer(text=guess), run).verdict
    shown = guess if guess in question.choices else literal(guess[:200])
    return f"Your\N{NO-BREAK SPACE}guess: **{shown}**" + {"right": " ✓", "wrong": " ✗"}.get(verdict, "")


def reasons_for(question: Question, answer: str) -> list[str]:
    """Paragraphs: about the choice that was made, and then about the right answer."""
    own = question.why_of(answer)
    return [f"**{answer}:** {own}"] * bool(own) + [question.why] * bool(question.why)


def other_reasons(question: Question, answer: str) -> str:
    """A list, about each choice that was not made."""
    others = ((one, " ".join(question.why_of(one).split())) for one in question.choices if one != answer)
    return "\n".join(f"- **{choice}:** {why}" for choice, why in others if why)
