"""One page for each student: their answers and marks, the right answers and the reasons."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.export.report import page
from bvdesk.export.worksheet_report import MUTED, boxed, typed_box
from bvdesk.files import shown_name, write_bytes
from bvdesk.lessons.formulas import Typeface
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.marking import Mark
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.reasons import reasons_for
from bvdesk.lessons.record import name_key
from bvdesk.lessons.text import rich_text
from bvdesk.storage.collecting import Collected, Script
from bvdesk.storage.hand_ins import FEEDBACK_ENDING

_VERDICTS = {
    "right": ("Right: 1 mark", "#1a7f37"),
    "wrong": ("Not right: no mark", "#b3261e"),
    "blank": ("Not answered", "#5f6670"),
    "check": ("For your lecturer to decide", "#8a6100"),
    "read": ("For your lecturer to read", "#5f6670"),
}


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {shown_name(folder)}: {error.strerror}.") from None


def write_feedback(folder: Path, collected: Collected) -> None:
    taken: set[str] = set()
    for script in collected.scripts:
        checkpoint()
        write_bytes(folder / _file_name(script, taken), feedback_page(collected.lesson, script).encode())


def _file_name(script: Script, taken: set[str]) -> str:
    """Of letters, digits, spaces and hyphens, whatever was typed; and unlike the others on any disk."""
    record = script.hand_in.record
    who = f"{record.student or Path(script.hand_in.file).stem} {record.student_number}"
    stem = " ".join(re.sub(r"[^\w-]+", " ", who).split())[:50].strip(" -") or "student"
    name, copies = stem, 1
    while name_key(name) in taken:
        name = f"{stem} ({(copies := copies + 1)})"
    taken.add(name_key(name))
    return name + FEEDBACK_ENDING


def feedback_page(lesson: Lesson, script: Script) -> str:
    """It names no other student, and has none of the remarks that are meant for the lecturer."""
    record, face = script.hand_in.record, Typeface()
    score = f"{script.count('right')} of {sum(one.is_marked for one in lesson.questions)} marks"
    if undecided := script.count("check") + script.count("read"):
        score += f", with {undecided} more for your lecturer to judge"
    body = [
        f"<h1>{escape(lesson.title)}</h1>",
        f"<p><b>{escape(script.student)}</b> {escape(record.student_number)}</p>",
        f"<p>{score}.</p>",
    ]
    for number, step in enumerate(lesson.steps, start=1):
        if step.questions:
            body.append(f"<h2>{number}. {escape(step.title or lesson.title)}</h2>")
        for question in step.questions:
            parts = _question(
                question, record.answer_to(question.id).strip(), script.marks[question.id], face
            )
            body.append(f'<div style="break-inside: avoid; margin-bottom: 2em">{"".join(parts)}</div>')
    if lesson.remember:
        body.append(boxed("Remember", rich_text(lesson.remember, face, inline=True)))
    return page(f"{lesson.title} – {script.student}", body)


def _question(question: Question, answer: str, mark: Mark, face: Typeface) -> Iterator[str]:
    yield f"<div style='font-weight: 600'>{rich_text(question.text, face)}</div>"
    if answer in question.choices:
        yield boxed("Your answer", rich_text(answer, face, inline=True))
    elif answer:
        yield typed_box("Your answer", answer)
    verdict, ink = _VERDICTS[mark.verdict]
    key = ""
    if mark.expected:
        title = "The right answer" + ", from your own run" * isinstance(question.answer, OwnResult)
        shown = escape(mark.expected) if question.kind == "number" else rich_text(mark.expected, face, True)
        key = f"{'A model answer' if question.kind == 'text' else title}: {shown}"
    elif question.is_marked:
        key = f"<span {MUTED}>The right answer is read from a run that your work does not hold.</span>"
    yield f'<p><b style="color: {ink}">{verdict}.</b> {key}</p>'
    yield from (rich_text(reason, face) for reason in reasons_for(question, answer))
