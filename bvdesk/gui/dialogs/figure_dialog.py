"""Exports a figure: which panel, how large, still or moving, with a preview."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QFormLayout, QProgressBar, QSizePolicy, QWidget

from bvdesk.errors import InputError
from bvdesk.export.animation import Motion, motions_of, write_animation
from bvdesk.export.outputs import figure_file, write_figure
from bvdesk.export.page import USUAL_POINTS, Page
from bvdesk.figures.marks import Figure, shortened
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import ALARM, MUTED, Choice, across, button, down, holder, label

CENTIMETRES = 2.54  # to an inch
PREVIEW_PIXELS = 1400
_STILL_KINDS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF"}
_MOTIONS = {"sweep": "Animation: the sweep", "run": "Animation: a growing run"}


def _number(name: str, unit: str, low: float, high: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(suffix=f" {unit}", decimals=1, minimum=low, maximum=high)
    box.setKeyboardTracking(False)
    box.setAccessibleName(name)
    return box


class FigureDialog(QDialog):
    """It writes the file itself, so that a long animation can be watched and stopped."""

    def __init__(self, scene: Scene, view: str, figure: Figure, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export the figure")
        self.resize(960, 560)
        self.written: Path | None = None
        self._scene, self._view, self._figure, self._name = scene, view, figure, name
        self._panel: int | None = None
        self._motion: Motion | None = None
        self._picture = QPixmap()
        self._previewing, self._writing = LatestJob(self), LatestJob(self)
        self._make_form()
        self.preview, self.fault = label("Drawing…", MUTED), label(role=ALARM)
        self.preview.setAccessibleName("Preview")
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._progress = QProgressBar()
        self._export, self._cancel = button("Export…", self._write), button("Cancel", self.reject)
        self._export.setDefault(True)
        side = holder(
            down(self._form, self.fault, None, self._progress, across(None, self._export, self._cancel))
        )
        side.setFixedWidth(46 * self.fontMetrics().averageCharWidth())
        layout = across(self.preview, side, margin=10, spacing=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)

        self._previewing.finished.connect(self._show_preview)
        self._previewing.refused.connect(self._refuse_page)
        self._writing.reported.connect(lambda share: self._progress.setValue(round(100 * share)))
        self._writing.finished.connect(self._finish)
        self._writing.refused.connect(self._fail)
        self._show_writing(False)
        self._take_usual_size()
        self._preview()

    def _make_form(self) -> None:
        self.panel, self.motion = Choice("Panel", 16), Choice("Kind of file", 16)
        panels = [
            (shortened(f"{place + 1}. {panel.name or panel.title}", 60), place)
            for place, panel in enumerate(self._figure.panels)
            if not panel.is_key
        ]
        self.panel.offer([("All panels", None), *panels], None)
        self.panel.on_chosen(self._choose_panel)
        motions = [] if VIEWS[self._view].needs_diagnosis else motions_of(self._scene.estimate)
        self.motion.offer([("Still picture", None), *((_MOTIONS[one], one) for one in motions)], None)
        self.motion.on_chosen(partial(setattr, self, "_motion"))
        self.wide, self.high = _number("Width", "cm", 4, 50), _number("Height", "cm", 3, 50)
        self.points = _number("Type size", "pt", 5, 36)
        self.points.setValue(USUAL_POINTS)
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&Panel", self.panel)
        for box in (self.wide, self.high, self.points):
            form.addRow(f"&{box.accessibleName()}", box)
            box.valueChanged.connect(self._preview)
        form.addRow("&Kind", self.motion)
        form.setRowVisible(self.panel, len(panels) > 1)
        form.setRowVisible(self.motion, bool(motions))
        self._form = holder(form)

    @property
    def busy(self) -> bool:
        return self._previewing.busy or self._writing.busy

    @property
    def page(self) -> Page:
        inches = self.wide.value() / CENTIMETRES, self.high.value() / CENTIMETRES
        return Page(self._panel, inches, self.points.value())

    def _choose_panel(self, panel: int | None) -> None:
        """The size follows the panel, unless the user has set it."""
        is_usual = self._usual_size() == (self.wide.value(), self.high.value())
        self._panel = panel
        if is_usual:
            self._take_usual_size()
        self._preview()

    def _take_usual_size(self) -> None:
        for box, size in zip((self.wide, self.high), self._usual_size(), strict=True):
            with QSignalBlocker(box):
                box.setValue(size)

    def _usual_size(self) -> tuple[float, ...]:
        page = Page(self._panel)
        return tuple(float(round(CENTIMETRES * side)) for side in page.size_for(page.part_of(self._figure)))

    def _preview(self) -> None:
        dpi = round(PREVIEW_PIXELS * CENTIMETRES / max(self.wide.value(), self.high.value()))
        self._previewing.submit_next(partial(figure_file, self._scene, self._view, "png", dpi, self.page))

    def _show_preview(self, png: bytes) -> None:
        self._picture.loadFromData(png)
        self._fit_preview()

    def _refuse_page(self, error: InputError) -> None:
        self._picture = QPixmap()
        self.preview.setText(str(error))

    def _fit_preview(self) -> None:
        if not self._picture.isNull():
            ratio = self.devicePixelRatioF()
            fitted = self._picture.scaled(
                self.preview.size() * ratio,
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            fitted.setDevicePixelRatio(ratio)
            self.preview.setPixmap(fitted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_preview()

    def _write(self) -> None:
        kinds = {".gif": "Animated GIF"} if self._motion else _STILL_KINDS
        if path := file_dialogs.file_to_save(self, "Export the figure", self._name, kinds):
            self.fault.clear()
            self._show_writing(True)
            self._writing.submit_reporting(
                partial(_written, path, self._scene, self._view, self._motion, self.page)
            )

    def _show_writing(self, is_writing: bool) -> None:
        self._progress.setValue(0)
        self._progress.setVisible(is_writing and self._motion is not None)
        self._cancel.setText("Stop" if is_writing else "Cancel")
        self._form.setEnabled(not is_writing)
        self._export.setEnabled(not is_writing)

    def _finish(self, path: Path) -> None:
        self.written = path
        self.accept()

    def _fail(self, error: InputError) -> None:
        self._show_writing(False)
        self.fault.setText(str(error))

    def done(self, result: int) -> None:
        """While it writes, closing only stops that."""
        if self._writing.busy:
            self._writing.cancel()
            self._show_writing(False)
        else:
            self._previewing.cancel()
            super().done(result)


def _written(
    path: Path, scene: Scene, view: str, motion: Motion | None, page: Page, report: Callable[[object], None]
) -> Path:
    if motion:
        write_animation(path, scene, view, motion, page, report)
    else:
        write_figure(path, scene, view, page)
    return path
