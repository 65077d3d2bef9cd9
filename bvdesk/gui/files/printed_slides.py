"""Prints a lecture to PDF, one slide a page, each as it ends. Any thread may call it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QImage,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
)

from bvdesk.cancellation import checkpoint
from bvdesk.engine.driver import finish
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError, quoted
from bvdesk.export.diagnosis_text import headline
from bvdesk.export.outputs import figure_file
from bvdesk.export.page import Page
from bvdesk.export.sheets import results_sheet
from bvdesk.export.table_formats import as_html
from bvdesk.figures.palette import FONT, colour, font_files
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.figures.wording import adds_up, term_text
from bvdesk.files import check_writable, shown_name, write_bytes
from bvdesk.gui.lab.board import SHRINKING, decoded_image
from bvdesk.gui.panels.results import shown_columns
from bvdesk.gui.panels.sheet_view import Page as SheetPage
from bvdesk.lessons.checking import doubts_about, faulty_formulas
from bvdesk.lessons.formulas import Typeface
from bvdesk.lessons.reasons import asked_in_words, key_in_words, learner_in_key
from bvdesk.lessons.record import Results
from bvdesk.lessons.text import rich_text
from bvdesk.problems.table_store import TableStore
from bvdesk.state.place import Place
from bvdesk.storage.lectures import Lecture
from bvdesk.studies.study import Study
from bvdesk.tables.wording import counted

# In pixels of a page that is 1280 by 720, at 96 to the inch.
WIDTH, HEIGHT, MARGIN, TOP, BOTTOM, GUTTER = 1280, 720, 48, 104, 668, 28
COLUMN, WIDE_COLUMN, SMALLEST = 360, 640, 7
FIGURE_DPI, FIGURE_POINTS = 170, 11


@dataclass(frozen=True)
class _Sheet:
    """The page that is being painted."""

    writer: QPdfWriter
    painter: QPainter

    def write(self, html: Callable[[Typeface], str], room: QRectF, largest: float) -> float:
        """In the largest type that fits. Returns the height that it took."""
        font, document, pixels = QFont(FONT), QTextDocument(), largest
        document.documentLayout().setPaintDevice(self.writer)
        document.setDocumentMargin(0)
        document.setDefaultStyleSheet(f"body {{ color: {colour('ink')} }} td, th {{ padding: 2px 8px }}")
        while True:
            font.setPixelSize(round(pixels))
            face = Typeface(pixels, middle=QFontMetricsF(font).xHeight() / 4, widest=room.width())
            document.setDefaultFont(font)
            document.setHtml(f"<body>{html(face)}</body>")
            document.setTextWidth(room.width())
            if document.size().height() <= room.height() or pixels < SMALLEST:
                break
            pixels *= SHRINKING
        self.painter.translate(room.topLeft())
        document.drawContents(self.painter)
        self.painter.translate(-room.topLeft())
        return document.size().height()

    def place(self, image: QImage, room: QRectF) -> None:
        size = QSizeF(image.size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        left = room.left() + (room.width() - size.width()) / 2
        self.painter.drawImage(QRectF(left, room.top(), size.width(), size.height()), image)


def write_slides(path: Path, lecture: Lecture, on_progress: Callable[[str], object] = lambda _: None) -> str:
    """Runs every experiment to its end. Returns a sentence about what was written."""
    if path.suffix.lower() != ".pdf":
        raise InputError(f"The slides are a PDF, so the name {shown_name(path)} must end in .pdf.")
    check_writable(path)
    for lesson in lecture.lessons.values():
        if lesson.handout and any(one.predict for one in lesson.questions):
            raise InputError("A handout's slides would show what it asks you to predict. Use its report.")
        if faults := faulty_formulas(lesson):
            raise InputError("\n".join([f"The lesson {quoted(lesson.title)} has faults.", *faults]))
    deck = [
        Place(own, lesson, at) for own, lesson in lecture.lessons.items() for at in range(len(lesson.steps))
    ]
    for file in font_files() if FONT not in QFontDatabase.families() else ():
        QFontDatabase.addApplicationFont(file)
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer, tables = QPdfWriter(content), TableStore()
    writer.setTitle(lecture.title)
    writer.setCreator("bvdesk")
    writer.setResolution(96)
    writer.setPageSize(QPageSize(QSizeF(WIDTH, HEIGHT) / 96, QPageSize.Unit.Inch))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for number, place in enumerate(deck, start=1):
            checkpoint()
            on_progress(f"Drawing slide {number} of {len(deck)}…")
            if number > 1:
                writer.newPage()
            try:
                _paint(_Sheet(writer, painter), place, _scene_of(place, tables))
            except InputError as error:
                raise InputError(
                    f"Slide {number}, {place.step.title or place.lesson.title}: {error}"
                ) from None
            _paint_foot(
                _Sheet(writer, painter),
                place.lesson.title if place.step.title else lecture.title,
                number,
                len(deck),
            )
    write_bytes(path, bytes(content.data().data()))
    doubts = [doubt for lesson in lecture.lessons.values() for doubt in doubts_about(lesson)]
    return "\n".join([f"Wrote {shown_name(path)}: {counted(len(deck), 'slide')}.", *doubts[:8]])


def _scene_of(place: Place, tables: TableStore) -> Scene | None:
    if (step := place.step).experiment is None:
        return None
    study = Study(Run(make_plan(step.experiment, tables)), diagnoses=place.needs_diagnosis)
    estimate, focus, stops = finish(study, usable_cores()), step.revealed_focus, step.cursor_stops
    if stops:  # a page has room for one
        focus = focus.changed(sweep_index=stops[(len(stops) - 1) // 2])
    if focus.learner is None and not place.lesson.is_worksheet:
        focus = focus.changed(learner=learner_in_key(step, Results.of(estimate)))
    return Scene(estimate, focus)


def _words(place: Place, scene: Scene | None) -> str:
    """A worksheet's keys stay out, since students get these pages."""
    if place.lesson.is_worksheet:
        return "\n\n".join([place.step.text, *map(asked_in_words, place.step.questions)])
    parts, run = [], Results.of(scene.estimate) if scene else None
    for question in place.step.questions:
        key = f"{key_in_words(question, run)}." if question.is_marked else ""
        parts += [asked_in_words(question), f"{key} {question.why}".strip()]
    return "\n\n".join([*parts, place.step.text, place.closing])


def _paint(sheet: _Sheet, place: Place, scene: Scene | None) -> None:
    step, words = place.step, _words(place, scene)
    title = f"<b>{escape(step.title or place.lesson.title)}</b>"
    sheet.write(lambda _: title, QRectF(MARGIN, 34, WIDTH - 2 * MARGIN, 56), 34)
    text = QRectF(MARGIN, TOP, WIDTH - 2 * MARGIN, BOTTOM - TOP)
    beside = QRectF(text)
    if scene or (step.image and words.strip()):
        text.setWidth(WIDE_COLUMN if step.needs_room else COLUMN)
        beside.setLeft(text.right() + GUTTER)
    if step.image in place.lesson.images:
        room = text.adjusted(0, text.height() / 2, 0, 0) if scene else beside
        sheet.place(decoded_image(place.lesson.images[step.image]), room)
        text.setHeight(text.height() / (2 if scene else 1))
    sheet.write(
        lambda face: rich_text(words, face), text, 26 if step.is_slide else 23 if step.needs_room else 19
    )
    if scene:
        _paint_results(sheet, place, scene, beside)


def _paint_results(sheet: _Sheet, place: Place, scene: Scene, room: QRectF) -> None:
    below, height = _equation(scene), 24
    if place.needs_diagnosis and scene.estimate.diagnosis:
        below, height = escape(headline(scene.estimate.diagnosis)), 50
    elif place.step.page == "synthesis":
        results = results_sheet(scene.estimate)
        below = as_html(SheetPage.of(results, shown_columns(results, "synthesis")).sheet)
        height = min(220, 26 * (len(results.rows) + 1))
    sheet.write(lambda _: below, QRectF(room.left(), room.bottom() - height, room.width(), height), 17)
    room = room.adjusted(0, 0, 0, -height - 8)
    view = place.step.view if VIEWS[place.step.view].applies(scene.estimate) else None
    png = b""
    with suppress(InputError):  # its type does not fit, so it takes its usual size and is scaled down
        page = Page(inches=(room.width() / 96, room.height() / 96), points=FIGURE_POINTS)
        png = figure_file(scene, view, "png", FIGURE_DPI, page)
    sheet.place(QImage.fromData(png or figure_file(scene, view, "png", FIGURE_DPI)), room)


def _equation(scene: Scene) -> str:
    row = scene.row
    values = {term: term_text(term, row.terms[term]) for term in ("error", *row.parts)}
    error, *parts = (
        f'<span style="color: {colour("muted" if "noise" in term.split("_")[0] else term)}">'
        f"{escape(scene.title_of(term))} {escape(value)}</span>"
        for term, value in values.items()
    )
    sign = "=" if adds_up(list(values.values())) else "≈"
    return f'<p align="center">{escape(scene.name_of(row))}: {error} {sign} {" + ".join(parts)}</p>'


def _paint_foot(sheet: _Sheet, title: str, number: int, count: int) -> None:
    font, room = QFont(FONT), QRectF(MARGIN, HEIGHT - 38, WIDTH - 2 * MARGIN, 22)
    font.setPixelSize(13)
    sheet.painter.setFont(font)
    sheet.painter.setPen(QColor(colour("muted")))
    sheet.painter.drawText(room, Qt.AlignmentFlag.AlignLeft, title)
    sheet.painter.drawText(room, Qt.AlignmentFlag.AlignRight, f"{number} of {count}")
    sheet.painter.fillRect(QRectF(0, HEIGHT - 5, WIDTH * number / count, 5), QColor(colour("accent")))
