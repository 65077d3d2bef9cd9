"""The cards of the course's page: one for a chapter, and one for a lesson."""

import re
from collections.abc import Callable, Sequence
from importlib.resources import files

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QLayout, QProgressBar, QPushButton, QSizePolicy, QWidget

from bvdesk.gui.common.icons import icon
from bvdesk.gui.common.theme import PAD, length, shows_dark, sized
from bvdesk.gui.common.widgets import MUTED, ShortLine, across, down, label, of_kind
from bvdesk.gui.lab.prose import Prose
from bvdesk.gui.learn.progress import Progress
from bvdesk.state.place import Place
from bvdesk.tables.wording import counted


def thumbnail_name(chapter: str, is_dark: bool) -> str:
    return "-".join([*re.findall("[a-z]+", chapter.lower()), "dark" if is_dark else "light"]) + ".png"


class _Thumbnail(QWidget):
    """A plot from the chapter. A lab's own chapter has an icon."""

    def __init__(self, chapter: str) -> None:
        super().__init__()
        self._chapter = chapter
        self.setMinimumHeight(length(96))

    def paintEvent(self, event: QPaintEvent) -> None:
        picture = QPixmap(
            str(files("bvdesk.resources") / "thumbnails" / thumbnail_name(self._chapter, shows_dark()))
        )
        room, ratio = self.size(), self.devicePixelRatioF()
        if picture.isNull():
            room, picture = QSize(48, 48), icon("learn", "faint", 192).pixmap(192)
        picture = picture.scaled(
            room * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        place = QRectF(0, 0, picture.width() / ratio, picture.height() / ratio)
        place.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.drawPixmap(place.topLeft().toPoint(), picture)


class _CardButton(QPushButton):
    """A button that is as large as the widgets laid out on it."""

    def __init__(self, name: str, content: QLayout, action: Callable[[], object]) -> None:
        super().__init__()
        self._content = content
        of_kind(self, "card").setLayout(content)
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.clicked.connect(lambda: action())

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._content.minimumSize()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def chapter_card(
    title: str, lessons: Sequence[Place], progress: Progress, action: Callable[[], object]
) -> QPushButton:
    steps, seen = sum(len(one.lesson.steps) for one in lessons), sum(map(progress.steps_seen, lessons))
    bar = of_kind(QProgressBar(maximum=steps, value=seen, textVisible=False), "done")
    bar.setAccessibleName(f"{seen} of {steps} steps seen")
    name = ShortLine(bold=True)
    name.setText(title)
    about = label(f"{counted(len(lessons), 'lesson')} · {counted(steps, 'step')}", MUTED, wrap=False)
    content = down(_Thumbnail(title), name, about, bar, margin=PAD - 2, spacing=6)
    content.setStretch(0, 1)
    return _CardButton(title, content, action)


def lesson_card(place: Place, progress: Progress, action: Callable[[], object]) -> QPushButton:
    lesson, seen = place.lesson, progress.steps_seen(place)
    title, question = label(lesson.title), Prose(lesson.question, inline=True)
    title.setFont(sized(1.08, is_bold=True))
    question.setForegroundRole(MUTED)
    question.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    steps = counted(len(lesson.steps), "step")
    state = "✓ seen" if seen == len(lesson.steps) else f"{seen} of {steps} seen" if seen else steps
    content = across(down(title, question, spacing=2), label(state, MUTED, wrap=False), spacing=PAD)
    content.setContentsMargins(PAD, 9, PAD, 9)
    content.setStretch(0, 1)
    return _CardButton(lesson.title, content, action)
