"""What a desk's results look like: the plots, with an answer around them or the equation below."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QSplitter

from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.gui.common.theme import GAP
from bvdesk.gui.common.widgets import down, holder
from bvdesk.gui.panels.results import Results
from bvdesk.gui.plots.plot_area import PlotArea
from bvdesk.gui.workspace.answer import Answer, Questions
from bvdesk.state.desk import Desk

TABLES_SHARE, IN_A_ROOM = 0.45, 0.53  # of the height, until the user moves the handle


class Stage(QSplitter):
    """While a prediction is awaited, it shows only the setting."""

    def __init__(self, desk: Desk, is_for_room: bool) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=GAP)
        self._desk, self._is_for_room, self._share = (
            desk,
            is_for_room,
            IN_A_ROOM if is_for_room else TABLES_SHARE,
        )
        self._diagnosis: Diagnosis | None = None
        self.plot_area = PlotArea(desk, is_for_room)
        self.results = Results(desk, self.plot_area.controls, is_for_room)
        self.answer, self.questions = Answer(desk), Questions(desk)
        upper = down(self.answer, self.plot_area, self.questions, spacing=GAP)
        upper.setStretch(1, 1)
        self.addWidget(holder(upper))
        self.addWidget(self.results)
        self.setStretchFactor(0, 1)
        self.splitterMoved.connect(self._note_share)
        self.results.installEventFilter(self)
        self.results.folded.connect(self._arrange)
        self.answer.page_wanted.connect(self.results.open_page)
        desk.viewpoint.changed.connect(self._arrange)
        desk.student.changed.connect(self._arrange)
        desk.viewpoint.dimming_changed.connect(self._dim_if_outdated)
        self._arrange()

    @property
    def is_busy(self) -> bool:
        return self.plot_area.is_busy or self.results.is_busy

    def _arrange(self) -> None:
        estimate, is_covered = self._desk.runner.estimate, self._desk.student.is_covered
        is_answer = estimate is not None and VIEWS[self._desk.viewpoint.view].needs_diagnosis
        diagnosis = estimate.diagnosis if estimate and is_answer and not is_covered else None
        if diagnosis and diagnosis is not self._diagnosis:
            self.answer.show_diagnosis(diagnosis)
            self.questions.show_diagnosis(diagnosis)
        self._diagnosis, is_open = diagnosis, self.results.is_open
        self.answer.setVisible(diagnosis is not None and not is_open)
        self.questions.setVisible(not (self.answer.isHidden() or self._is_for_room))
        self.results.stand_beside_answer(is_answer)
        place = self._desk.document.place
        # Beside a derivation there is room for the picture alone, unless a cursor is to be moved.
        is_bare = place and place.step.needs_room and not (estimate and estimate.sweep)
        has_equation = estimate is not None and not (is_answer or is_bare)
        self.results.setVisible(not is_covered and (is_open or has_equation))

    def _dim_if_outdated(self) -> None:
        for part in (self.answer, self.questions):
            part.setEnabled(not self._desk.viewpoint.is_dimmed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize, QEvent.Type.Show):
            self._fit_results()
        return False

    def _fit_results(self) -> None:
        """Folded, they take no more than their lines."""
        results = self.results
        lines = max(results.heightForWidth(self.width()), results.minimumSizeHint().height())
        if self.handle(1).underMouse() and results.is_open:
            return
        height = round(self._share * self.height()) if results.is_open else lines
        if height != results.height():
            self.setSizes([self.height() - height - GAP, height])

    def _note_share(self) -> None:
        if self.results.is_open:
            self._share = self.results.height() / self.height()
