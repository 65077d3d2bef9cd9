"""What a student is told once a question is answered: the key and the reasons, as Markdown."""

import re
from contextlib import suppress

from bvdesk.decomposition.intervals import Interval
from bvdesk.errors import InputError
from bvdesk.figures.wording import number
from bvdesk.lessons.lesson import Step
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
    return f"{title}:\N{NO-BREAK SPACE}**{expected if question.choices else literal(expected)}**"


def evidence_in_words(question: Question, run: Results | None) -> str:
    """The numbers that a computed choice rests on, since the step's picture need not show them."""
    if not (isinstance(key := question.answer, OwnResult) and question.choices):
        return ""
    try:
        terms = terms_of_choices(question, key, run)
    except InputError:  # the key says so
        return ""

    def shown(term: Interval) -> str:
        """An estimate of bias² may fall below 0."""
        return "≈ 0" if key.measured_term == "bias2" and term.low <= 0 else number(term.value)

    word = "at" if all(choice[-1].isdigit() and not choice[0].isalpha() for choice in terms) else "for"
    return f"Measured: {', '.join(f'{shown(term)} {word} {choice}' for choice, term in terms.items())}."


def asked_in_words(question: Question) -> str:
    choices = " \N{NO-BREAK SPACE}/\N{NO-BREAK SPACE} ".join(question.choices)
    return f"**Question.** {' '.join(question.text.split())}" + f" ({choices})" * bool(choices)


def guess_in_words(question: Question, guess: str, run: Results | None) -> str:
    if not guess:
        return ""
    verdict = mark(question, Answer(text=guess), run).verdict
    shown = guess if guess in question.choices else literal(guess[:200])
    told = {"right": "(right)", "wrong": "(wrong)"}.get(verdict, "")
    return "\N{NO-BREAK SPACE}".join(filter(None, ("Your", "guess:", f"**{shown}**", told)))


def reasons_for(question: Question, answer: str) -> list[str]:
    """Paragraphs: about the choice that was made, and then about the right answer."""
    own = question.why_of(answer)
    return [f"**{answer}:** {own}"] * bool(own) + [question.why] * bool(question.why)


def other_reasons(question: Question, answer: str) -> str:
    """A list, about each choice that was not made."""
    others = ((one, " ".join(question.why_of(one).split())) for one in question.choices if one != answer)
    return "\n".join(f"- **{choice}:** {why}" for choice, why in others if why)


def learner_in_key(step: Step, run: Results | None) -> int | None:
    """The position of the learner that is the answer to the step's prediction, if one is."""
    names = step.experiment_or_idle.learner_names()
    for question in step.questions:
        with suppress(InputError):  # its run has not ended
            if question.predict and question.is_marked and (answer := expected_text(question, run)) in names:
                return names.index(answer)
    return None
