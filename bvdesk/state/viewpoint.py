"""How the results are looked at: the view, the focus and the pinned estimate."""

from collections.abc import Sequence

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.framing import Frame
from bvdesk.figures.layers import Layer
from bvdesk.figures.scene import Focus, Scene
from bvdesk.figures.views.base import Tab
from bvdesk.figures.views.catalogue import (
    DECISION_VIEW,
    DIAGNOSIS_VIEW,
    FIRST_VIEW,
    VIEWS,
    main_view,
    views_of,
)
from bvdesk.state.running.runner import Runner
from bvdesk.state.scheduling import Notifier, Scheduler

DIM_SECONDS = 0.15  # a picture that is replaced sooner would only flicker


class Viewpoint:
    """Makes the `Scene` that the plots and tables draw, and says when it is out of date."""

    def __init__(self, runner: Runner, scheduler: Scheduler) -> None:
        self.changed = Notifier()  # the scene or the view
        self.dimming_changed = Notifier()
        self.wanted_view = FIRST_VIEW  # shown whenever it applies
        self.views: list[str] = []  # those that apply
        self.focus = Focus()  # setting it draws nothing: it is then meant for the next estimate
        self.pinned: Estimate | None = None
        self.lit: str | None = None  # the term that the user points at
        self.is_dimmed = False  # the estimate is for other settings, and has not been replaced in time
        self._last_views: dict[Tab, str] = {}
        self._borrowed: tuple[int | None, int] | None = None  # the user's learner, and the view's
        self._has_led = False
        self._runner = runner
        self._scene: Scene | None = None
        self._dimming = scheduler.timer(self._dim_if_outdated)
        runner.estimated.connect(self._on_estimate)
        runner.failed.connect(self._dim_if_outdated)

    @property
    def scene(self) -> Scene | None:
        if self._runner.estimate is None:
            return None
        scene = Scene(self._runner.estimate, self.focus, self.pinned, lit=self.lit)
        if scene != self._scene:  # the one before has found its cursor already
            self._scene = scene
        return self._scene

    @property
    def view(self) -> str:
        estimate = self._runner.estimate
        if self.wanted_view in self.views or not estimate:
            return self.wanted_view
        is_answer = VIEWS[self.wanted_view].needs_diagnosis and DIAGNOSIS_VIEW in self.views
        return DIAGNOSIS_VIEW if is_answer else main_view(estimate)

    @property
    def may_soon_dim(self) -> bool:
        return self._dimming.is_active

    def prepare(self, view: str, focus: Focus) -> None:
        """For the first estimate of other work."""
        self.wanted_view, self.focus = view, focus
        self.pinned = self.lit = self._borrowed = None
        self._last_views, self._has_led = {VIEWS[view].tab: view}, False

    def dim_unless_replaced(self) -> None:
        self._dimming.start(DIM_SECONDS)

    def show_view(self, view: str) -> None:
        """One that needs another learner has that in focus only until the next view is chosen."""
        self.wanted_view = self._last_views[VIEWS[view].tab] = view
        self.focus = self.focus.changed(panel=None)
        if self._borrowed and self.focus.learner == self._borrowed[1]:
            self.focus = self.focus.changed(learner=self._borrowed[0])
        scene, suits, self._borrowed = self.scene, VIEWS[view].suits, None
        if scene and not suits(scene.row) and (row := next(filter(suits, scene.rows), None)):
            self._borrowed = self.focus.learner, row.learner_index
            self.focus_on(row)
        else:
            self.changed.notify()

    def views_in(self, tab: Tab) -> list[str]:
        return [view for view in self.views if VIEWS[view].tab == tab]

    def show_tab(self, tab: Tab) -> None:
        """With the view that it last had, or else a diagnosis, or else its first."""
        views = sorted(self.views_in(tab), key=lambda view: not VIEWS[view].needs_diagnosis)
        if views:
            self.show_view(self._last_views[tab] if self._last_views.get(tab) in views else views[0])

    def turn_view(self, direction: int) -> None:
        if self.views:
            self.show_view(self.views[(self.views.index(self.view) + direction) % len(self.views)])

    def refocus(self, **changes: object) -> None:
        self.focus = self.focus.changed(**changes)
        self.changed.notify()

    def focus_on(self, row: Row) -> None:
        self.focus = self.focus.at(row.position.filled_from(self.focus.position))
        self.refocus(learner=row.learner_index)

    def pin(self, is_on: bool) -> None:
        self.pinned = self._runner.estimate if is_on else None
        self.changed.notify()

    def light(self, term: str | None) -> None:
        self.lit = term
        self.changed.notify()

    def switch_layer(self, layer: Layer) -> None:
        shown = self.focus.chosen_layers
        self.refocus(layers=[one for one in shown if one != layer] if layer in shown else [*shown, layer])

    def lock_axes(self, frames: Sequence[Frame], is_on: bool) -> None:
        others = [one for one in self.focus.frames if all(one.titles != frame.titles for frame in frames)]
        self.refocus(frames=[*others, *frames] if is_on else others)

    def _on_estimate(self) -> None:
        assert self._runner.estimate is not None
        diagnosis = self._runner.estimate.diagnosis
        leads = bool(diagnosis and diagnosis.decision and diagnosis.decision.leads)
        if (
            leads and not self._has_led and self.wanted_view == DIAGNOSIS_VIEW
        ):  # the headline is now about decisions
            self.wanted_view = self._last_views[VIEWS[DECISION_VIEW].tab] = DECISION_VIEW
        self._has_led |= leads
        self.views, self.is_dimmed = views_of(self._runner.estimate), False
        if not self._runner.is_current:  # a drag has moved on; its next estimate is due at once
            self.dim_unless_replaced()
        self.changed.notify()
        self.dimming_changed.notify()

    def _dim_if_outdated(self) -> None:
        self.is_dimmed = not self._runner.is_current
        self.dimming_changed.notify()
