"""Prints a filled-in worksheet to PDF. Any thread may call it."""

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QFont, QFontMetricsF, QPageLayout, QPageSize, QPdfWriter, QTextDocument, QTextFormat

from bvdesk.export.worksheet_report import worksheet_body
from bvdesk.lessons.formulas import Typeface
from bvdesk.storage.work import Worksheet

_TEXT_PIXELS, _PIXELS_PER_INCH, _MARGIN_MILLIMETRES = 14, 96, 18
_FRAME = (
    '<table width="100%" cellspacing="0" cellpadding="0" style="margin-top: 8px"><tr><td>{}</td></tr></table>'
)


def worksheet_pdf(sheet: Worksheet) -> bytes:
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setTitle(sheet.lesson.title)
    writer.setCreator("bvdesk")
    writer.setResolution(_PIXELS_PER_INCH)
    writer.setPageSize(QPageSize.PageSizeId.A4)
    writer.setPageMargins(QMarginsF(*[_MARGIN_MILLIMETRES] * 4), QPageLayout.Unit.Millimeter)
    font, document = QFont(), QTextDocument()
    font.setPixelSize(_TEXT_PIXELS)
    document.setDefaultFont(font)
    document.setDefaultStyleSheet("body { color: #1b1f24; }")
    document.documentLayout().setPaintDevice(writer)
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    face = Typeface(
        _TEXT_PIXELS, sharpness=4, middle=QFontMetricsF(font).xHeight() / 4, widest=writer.width() - 30
    )
    document.setHtml(f"<body>{''.join(worksheet_body(sheet, face, _FRAME))}</body>")
    _keep_frames_whole(document)
    document.print_(writer)
    return bytes(content.data().data())


def _keep_frames_whole(document: QTextDocument) -> None:
    """Qt knows no `break-inside`, so a frame that straddles two pages is sent to the second."""
    layout, page = document.documentLayout(), document.pageSize().height()
    for frame in document.rootFrame().childFrames():
        first, last = frame.firstCursorPosition().block(), frame.lastCursorPosition().block()
        top, bottom = layout.blockBoundingRect(first).top(), layout.blockBoundingRect(last).bottom()
        if top // page != bottom // page and bottom - top < page:
            style = frame.frameFormat()
            style.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
            frame.setFrameFormat(style)
