"""A class's marks as a workbook. Only the totals are formulas: what anyone typed stays text."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from bvdesk.errors import InputError
from bvdesk.export.feedback import make_folder, write_feedback
from bvdesk.files import check_writable, shown_name, write_bytes
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.typed_numbers import typed_number
from bvdesk.storage.collecting import Collected, Script, collect
from bvdesk.storage.lesson_files import read_lesson
from bvdesk.tables.wording import counted

_FILLS = {"right": "#d9efd9", "wrong": "#f8dcda", "check": "#fdf0c2"}
_VERDICTS = ("right", "wrong", "check", "blank")


@dataclass(frozen=True)
class _Marked:
    """A cell in its verdict's colour."""

    value: str | int
    verdict: str


@dataclass(frozen=True)
class _Formula:
    """With its value, for programs that do not calculate."""

    text: str
    value: int


_Cell = str | float | _Marked | _Formula | None


@dataclass(frozen=True)
class _Page:
    name: str
    columns: Sequence[tuple[str, int]]  # each title and width
    rows: Iterable[Sequence[_Cell]]


def collect_into(
    path: Path,
    folder: Path,
    key: Path,
    feedback: Path | None = None,
    on_progress: Callable[[str], object] = lambda _: None,
) -> Collected:
    """Marks the folder's saved work against the lesson in `key`, and writes the workbook.

    The folder `feedback` gets a page for each student.
    """
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The marks are a workbook, so the name {path.name} must end in .xlsx.")
    check_writable(path)
    collected = collect(folder, read_lesson(key), (path, key), on_progress, needs_every_key=bool(feedback))
    if not collected.scripts and not collected.refused:
        raise InputError(f"There are no files in {folder}.")
    if feedback:
        make_folder(feedback)
    write_bytes(path, _workbook(collected))
    if feedback:
        on_progress("Writing the feedback…")
        write_feedback(feedback, collected)
    return collected


def outcome(collected: Collected, path: Path, feedback: Path | None = None) -> str:
    doubts = sum(script.count("check") for script in collected.scripts)
    sentences = [f"Marked {counted(len(collected.scripts), 'student')} into {shown_name(path)}."]
    sentences += [f"Their feedback is in the folder {shown_name(feedback)}."] if feedback else []
    sentences += [f"Left to check: {counted(doubts, 'answer')}."] * bool(doubts)
    sentences += [f"Not marked: {counted(len(collected.refused), 'file')}."] * bool(collected.refused)
    return " ".join(sentences)


def _workbook(collected: Collected) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    plain = {"text_wrap": True, "valign": "top"}
    formats = {verdict: book.add_format(plain | {"bg_color": fill}) for verdict, fill in _FILLS.items()}
    formats |= {"": book.add_format(plain), "title": book.add_format(plain | {"bold": True, "bottom": 1})}
    for page in _pages(collected):
        sheet = book.add_worksheet(page.name)
        sheet.freeze_panes(1, 1)
        for column, (title, width) in enumerate(page.columns):
            sheet.set_column(column, column, width)
            _write(sheet, 0, column, title, formats["title"])
        for line, row in enumerate(page.rows, start=1):
            for column, cell in enumerate(row):
                value, verdict = (cell.value, cell.verdict) if isinstance(cell, _Marked) else (cell, "")
                _write(sheet, line, column, value, formats.get(verdict, formats[""]))
    book.close()
    return content.getvalue()


def _write(sheet: Any, line: int, column: int, value: str | float | _Formula | None, style: object) -> None:
    if isinstance(value, str) and value:
        text = re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", value[:32_000])
        # XlsxWriter takes text between <r> and </r> for its own markup.
        sheet.write_string(line, column, text + " " * text.endswith("</r>"), style)
    elif isinstance(value, _Formula):
        sheet.write_formula(line, column, value.text, style, value.value)
    elif isinstance(value, int | float):
        sheet.write_number(line, column, value, style)


def _pages(collected: Collected) -> Iterator[_Page]:
    questions, scripts = collected.lesson.questions, collected.scripts
    has_numbers = collected.lesson.student_number or any(one.hand_in.record.student_number for one in scripts)
    student, marked = ("student", 26), sum(question.is_marked for question in questions)
    by_question = [(question.id, max(9, len(question.id) + 2)) for question in questions]
    yield _Page(
        "Marks",
        [
            student,
            *[("student number", 16)] * has_numbers,
            ("score", 7),
            ("out of", 7),
            ("to check", 9),
            *by_question,
            ("remarks", 50),
            ("file", 30),
            ("saved", 17),
        ],
        (_marks(script, marked, line, has_numbers) for line, script in enumerate(scripts, start=1)),
    )
    yield _Page(
        "Answers",
        [student, *((question.id, 50 if question.kind == "text" else 16) for question in questions)],
        (
            [one.with_number, *(_Marked(_typed(one, name), mark.verdict) for name, mark in one.marks.items())]
            for one in scripts
        ),
    )
    yield _Page(
        "Summary",
        [
            ("question", 18),
            ("text", 50),
            ("key", 24),
            ("answered", 10),
            *((one, 8) for one in _VERDICTS),
            ("how the class answered", 44),
        ],
        (_summary(question, scripts) for question in questions),
    )
    yield _Page(
        "Free text",
        [("question", 18), student, ("answer", 100)],
        (
            [question.id, script.with_number, _typed(script, question.id)]
            for question in questions
            for script in scripts
            if question.kind == "text" and _typed(script, question.id)
        ),
    )
    yield _Page(
        "Details",
        [student, ("question", 18), ("answer", 20), ("expected", 28), ("verdict", 9), ("remark", 70)],
        (
            [
                one.with_number,
                name,
                _typed(one, name),
                mark.expected,
                _Marked(mark.verdict, mark.verdict),
                mark.remark,
            ]
            for one in scripts
            for name, mark in one.marks.items()
            if mark.verdict != "read"
        ),
    )
    yield _Page("Not marked", [("file", 40), ("reason", 100)], collected.refused.items())


def _typed(script: Script, question_id: str) -> str:
    return script.hand_in.record.answer_to(question_id).strip()


def _marks(script: Script, out_of: int, line: int, has_number: bool) -> list[_Cell]:
    from xlsxwriter.utility import xl_range

    who = [script.student, *[script.hand_in.record.student_number] * has_number]
    first = len(who) + 3  # after the three totals
    cells = xl_range(line, first, line, first + len(script.marks) - 1)
    shown: dict[str, str | int] = {"right": 1, "wrong": 0, "check": "check", "read": "read", "blank": ""}
    return [
        *who,
        _Formula(f"=SUM({cells})", script.count("right")),
        out_of,
        _Formula(f'=COUNTIF({cells},"check")', script.count("check")),
        *(_Marked(shown[mark.verdict], mark.verdict) for mark in script.marks.values()),
        " ".join(script.remarks),
        script.hand_in.file,
        script.hand_in.saved_at.strftime("%Y-%m-%d %H:%M"),
    ]


def _summary(question: Question, scripts: Sequence[Script]) -> list[_Cell]:
    answers = [text for script in scripts if (text := _typed(script, question.id))]
    verdicts: Counter[str] = Counter(script.marks[question.id].verdict for script in scripts)
    counts = [verdicts[one] if question.is_marked or one == "blank" else None for one in _VERDICTS]
    key = "each student's own run" if isinstance(question.answer, OwnResult) else question.answer
    return [
        question.id,
        " ".join(question.text.split()),
        key,
        len(answers),
        *counts,
        _spread_of_numbers(question.id, scripts) if question.kind == "number" else _votes(question, answers),
    ]


def _votes(question: Question, answers: Sequence[str]) -> str:
    counts = dict.fromkeys(question.choices, 0) | Counter(answers) if question.choices else {}
    return "\n".join(f"{choice}: {count}" for choice, count in counts.items())


def _spread_of_numbers(name: str, scripts: Sequence[Script]) -> str:
    numbers, left_out = [], Counter[str]()
    for script in (one for one in scripts if _typed(one, name)):
        if (reading := script.marks[name].reading) is not None:
            numbers.append(reading)
        elif script.hand_in.record.answers[name].seen:
            left_out["given with other settings"] += 1
        else:
            try:
                numbers.append(typed_number(_typed(script, name)))
            except InputError:
                left_out["not clearly a number"] += 1
    lines = (
        [f"median {median(numbers):.4g}, from {min(numbers):.4g} to {max(numbers):.4g}"] if numbers else []
    )
    return "\n".join([*lines, *(f"left out: {count} {why}" for why, count in left_out.items())])
