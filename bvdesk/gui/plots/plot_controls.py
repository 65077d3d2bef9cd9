"""The controls below the plots: the sweep's cursor, and which learner, set or input is drawn."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene, swept_name, swept_title, value_text
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.figures.views.sweep_map import mapped_terms
from bvdesk.gui.common.widgets import Choice, Slider, across, holder, label, tooltip


def _spinner(name: str, prefix: str, most: int) -> QSpinBox:
    spinner = QSpinBox(prefix=prefix, minimum=1, maximum=most)
    spinner.setKeyboardTracking(False)
    spinner.setAccessibleName(name)
    spinner.setToolTip(name)
    return spinner


class PlotControls(QWidget):
    """Shows the focus, and asks for changes to it."""

    refocused = Signal(object)  # changes to the Focus, by name
    part_picked = Signal(str, int)  # a member or a fold

    def __init__(self) -> None:
        super().__init__()
        self._part = "member"
        self._cursor_title, self._cursor_value = label(wrap=False), label(bold=True, wrap=False)
        self.cursor_slider = Slider("Sweep value")
        self.cursor_slider.setPageStep(1)
        self.cursor_slider.setMinimumWidth(70)
        self.cursor_slider.setToolTip(
            tooltip("The sweep value that the views show. Or drag across the trade-off.")
        )
        self.cursor_slider.valueChanged.connect(lambda position: self._choose("sweep_index", position))
        self.set_spinner = _spinner("The learning set shown", "Set ", 1)
        self.set_spinner.valueChanged.connect(lambda number: self._choose("set_number", number - 1))
        self.depth_spinner = _spinner("Levels of the tree shown", "Depth ", 5)
        self.depth_spinner.valueChanged.connect(lambda depth: self._choose("depth", depth))
        self.part_spinner = _spinner("The member or fold shown", "", 1)
        self.part_spinner.valueChanged.connect(lambda number: self.part_picked.emit(self._part, number - 1))
        self.learner, self.input = Choice("Learner in focus", 16), Choice("Input", 8)
        self.across = Choice("Value of the second swept parameter", 12)
        self.term = Choice("Term mapped", 10)
        for choice, name in (
            (self.term, "term"),
            (self.learner, "learner"),
            (self.input, "input"),
            (self.across, "across_index"),
        ):
            choice.on_chosen(partial(self._choose, name))
        self._choices: list[QWidget] = [
            self.across,
            self.learner,
            self.set_spinner,
            self.part_spinner,
            self.input,
            self.depth_spinner,
            self.term,
        ]
        self._cursor_row = holder(across(self._cursor_title, self._cursor_value, self.cursor_slider))
        layout = across(self._cursor_row, *self._choices, None, spacing=10)
        layout.setStretch(0, 100)
        self.setLayout(layout)
        for control in (self._cursor_row, *self._choices):
            control.hide()

    def _choose(self, name: str, value: object) -> None:
        self.refocused.emit({name: value})

    def show_figure(self, scene: Scene, figure: Figure, view: str) -> None:
        self._show_cursor(scene)
        self._show_choices(scene, figure)
        self._show_part(scene, figure)
        # The equation follows the learner even where the view does not, but a diagnosis has none.
        self.learner.setVisible(len(scene.rows) > 1 and not VIEWS[view].needs_diagnosis)

    def _show_cursor(self, scene: Scene) -> None:
        sweep, position = scene.estimate.sweep, scene.position.along
        self._cursor_row.setVisible(sweep is not None)
        if sweep is not None and position is not None:
            texts = [value_text(value, sweep)[:24] for value in sweep.values]
            self._cursor_title.setText(swept_title(scene.estimate, sweep))
            self._cursor_value.setText(texts[position])
            self._cursor_value.setMinimumWidth(
                self._cursor_value.fontMetrics().horizontalAdvance(max(texts, key=len)) + 8
            )
            with QSignalBlocker(self.cursor_slider):
                self.cursor_slider.setMaximum(len(texts) - 1)
            self.cursor_slider.place(position)
        second = sweep.across if sweep else None
        self.across.setVisible(second is not None)
        if second is not None:
            title = swept_name(scene.estimate, second)
            entries = [
                (f"{title} = {value_text(value, second)}", at) for at, value in enumerate(second.values)
            ]
            self.across.offer(entries, scene.position.across)

    def _show_part(self, scene: Scene, figure: Figure) -> None:
        panel = next((panel for panel in figure.panels if panel.picks in ("member", "fold")), None)
        self.part_spinner.setVisible(panel is not None)
        if panel and panel.picks and panel.stops is not None:
            self._part, chosen = panel.picks, getattr(scene.focus, panel.picks)
            with QSignalBlocker(self.part_spinner):
                self.part_spinner.setPrefix(f"{panel.picks.capitalize()} ")
                self.part_spinner.setMaximum(len(panel.stops))
                self.part_spinner.setValue(len(panel.stops) if chosen is None else chosen + 1)

    def _show_choices(self, scene: Scene, figure: Figure) -> None:
        row, focus = scene.row, scene.focus
        source, wanted = row.source, figure.controls
        self.learner.offer([(one.learner, one.learner_index) for one in scene.rows], scene.learner_index)
        inputs = source.input_names[: source.plotted_inputs.shape[1]] if "input" in wanted else ()
        self.input.offer(
            [(f"Along {name}", at) for at, name in enumerate(inputs)], min(focus.input, len(inputs) - 1)
        )
        self.term.offer([(scene.title_of(term), key) for key, term in mapped_terms(row).items()], focus.term)
        self.term.setVisible("term" in wanted)
        with QSignalBlocker(self.set_spinner), QSignalBlocker(self.depth_spinner):
            self.set_spinner.setMaximum(max(1, row.sets))
            if self.set_spinner.value() != scene.set_number(row) + 1:
                self.set_spinner.setValue(scene.set_number(row) + 1)
            self.depth_spinner.setValue(focus.depth)
        self.set_spinner.setVisible(
            "set_number" in wanted and not ("points" in wanted and scene.own_set(row))
        )
        self.input.setVisible(len(inputs) > 1)
        self.depth_spinner.setVisible("depth" in wanted)
