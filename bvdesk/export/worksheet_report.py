"""A worksheet, filled in: the student's name, each task, the answers, the notes and the captured figures."""

from base64 import b64encode
from collections.abc import Iterator
from datetime import date
from html import escape

from bvdesk.cancellation import checkpoint
from bvdesk.export.report import page
from bvdesk.lessons.formulas import Typeface
from bvdesk.lessons.images import image_html
from bvdesk.lessons.questions import Question
from bvdesk.lessons.record import Capture, Record, changes_from, name_key, taught_experiment
from bvdesk.lessons.text import rich_text
from bvdesk.storage.work import Worksheet
from bvdesk.version import VERSION

FIGURE_PIXELS = 640  # wide, which a printed page has room for
_UNBROKEN = '<div style="break-inside: avoid">{}</div>'
MUTED = 'style="color: #5f6670"'


def worksheet_page(sheet: Worksheet) -> str:
    title = " – ".join(filter(None, (sheet.lesson.title, sheet.record.student)))
    return page(title, worksheet_body(sheet, Typeface()))


def worksheet_body(sheet: Worksheet, face: Typeface, unbroken: str = _UNBROKEN) -> list[str]:
    """In the part of HTML that Qt also knows, so that it can be printed to PDF. It shows no key.

    `unbroken` wraps each question with its answer.
    """
    lesson, record = sheet.lesson, sheet.record
    facts = f"Made with bvdesk {VERSION} on {date.today().isoformat()}."
    if lesson.questions:
        facts = f"{record.answer_count} of {len(lesson.questions)} questions answered. {facts}"
    if lesson.personal_seed and record.seed_name and name_key(record.seed_name) != name_key(record.student):
        facts += f" The learning sets are those of the name {record.seed_name}."
    body = [
        f"<h1>{escape(lesson.title)}</h1>",
        f"<p><b>{escape(record.student or 'No name was given.')}</b> {escape(record.student_number)}</p>",
        f"<p {MUTED}>{escape(facts)}</p>",
        rich_text(lesson.question, face),
    ]
    for at in range(len(lesson.steps)):
        checkpoint()
        body += _step(sheet, at, face, unbroken)
    if lesson.tries and not all(
        lesson.open_prediction(at, record.answers) for at in range(len(lesson.steps))
    ):
        body += ["<h2>Things to try</h2>", *(rich_text(one, face) for one in lesson.tries)]
    return body


def _step(sheet: Worksheet, at: int, face: Typeface, unbroken: str) -> Iterator[str]:
    lesson, record, visit = sheet.lesson, sheet.record, sheet.visits.get(at)
    step = lesson.steps[at]
    yield f"<h2>{at + 1}. {escape(step.title or lesson.title)}</h2>"
    if guess := step.open_prediction(record.answers):  # the rest is covered in the window too
        yield unbroken.format(_question(guess, record, face))
        return
    is_covered = lesson.open_prediction(at, record.answers) is not None
    if is_covered:
        yield f"<p {MUTED}><i>Covered until the prediction above is made.</i></p>"
    else:
        yield rich_text(step.text, face)
        yield from (rich_text(f"**Try.** {one}", face) for one in step.tries)
        if step.image in lesson.images:
            yield f"<p>{image_html(lesson.images[step.image], FIGURE_PIXELS * 2 // 3)}</p>"
    shown = (one for one in step.questions if not is_covered or record.answer_to(one.id))
    yield from (unbroken.format(_question(question, record, face)) for question in shown)
    if visit and visit.work.notes.strip():
        yield typed_box("Notes", visit.work.notes)
    yield from (_figure(figure) for figure in record.figures if figure.step == at)
    if visit and (
        changes := changes_from(taught_experiment(lesson, at, record.seed_name), visit.work.experiment)
    ):
        yield f"<p {MUTED}>The step was left with other settings: {escape(', '.join(changes))}.</p>"


def _question(question: Question, record: Record, face: Typeface) -> str:
    text, title = record.answer_to(question.id), "Prediction" if question.predict else "Answer"
    asked = rich_text(question.text, face)
    if not text.strip():
        return f"{asked}<p {MUTED}><i>Not answered.</i></p>"
    if text in question.choices:  # the lecturer's words, which may hold a formula
        return asked + boxed(title, rich_text(text, face, inline=True))
    return asked + typed_box(title, text)


def typed_box(title: str, text: str) -> str:
    lines = escape(text.strip()).replace("\n", "<br>")
    return boxed(title, f'<span style="white-space: pre-wrap; overflow-wrap: anywhere">{lines}</span>')


def boxed(title: str, html: str) -> str:
    return (
        '<table width="100%" cellpadding="6" bgcolor="#eef3fa" style="font-size: 1em; margin-bottom: 8px">'
        f"<tr><td><b>{title}.</b> {html}</td></tr></table>"
    )


def _figure(figure: Capture) -> str:
    width = min(FIGURE_PIXELS, figure.size[0])
    source = f"data:image/png;base64,{b64encode(figure.png).decode()}"
    image = f'<img alt="Captured figure" width="{width}" src="{source}">'
    return f'<p style="break-inside: avoid">{image}<br><small {MUTED}>{escape(figure.caption)}</small></p>'
