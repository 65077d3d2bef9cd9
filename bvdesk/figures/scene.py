"""Which part of an estimate the views show, and how."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

from pydantic import PlainValidator

from bvdesk.engine.diagnosed import learner_named
from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.engine.sweep import Position, SweptParameter
from bvdesk.figures.framing import Frame
from bvdesk.figures.layers import LAYERS_OF_TERM, USUAL_LAYERS, Layer, layer_names
from bvdesk.parameters import Settings, parameter, show_value
from bvdesk.problems.own_set import OwnSet


class Focus(Settings):
    """What the user has chosen to look at. Indices count from 0, and fall back to the nearest that exists."""

    learner: int | None = (
        None  # None: at a table's full size the best, and else the first that follows the sweep
    )
    sweep_index: int | None = None  # None: where the error is least
    across_index: int | None = None
    input: int = 0
    set_number: int = 0
    case: int | None = None  # None: one in the middle
    picked: int | None = None  # a case in the list of cases. None: the first listed
    sort_by: str | None = None  # of that list: a term, "row", "label", "observed" or "average_model"
    sort_up: bool | None = None  # None: the largest first
    member: int | None = None  # of an ensemble: the last that is averaged. None: all of them
    fold: int = 0  # of a validation
    term: Literal["error", "bias2", "variance", "train_error"] = "error"  # that a map shows
    goal: int | None = None  # on a learning curve: the error to reach, in per cent of the headline
    panel: int | None = None  # the only one of the view's panels that is shown
    depth: int = 3  # of a tree's drawing
    layers: Annotated[tuple[Layer, ...], PlainValidator(layer_names)] | None = None  # None: the usual ones
    frames: tuple[Annotated[Frame, PlainValidator(Frame.parse)], ...] = ()  # axes that are locked or zoomed
    scale: Literal["auto", "linear", "log"] = parameter("auto", "Scale", "Of the vertical axis.")
    measure: Literal["terms", "without_noise", "rms"] = parameter(
        "terms", "Show", "What the trade-off plots."
    )

    @property
    def position(self) -> Position:
        return Position(self.across_index, self.sweep_index)

    @property
    def chosen_layers(self) -> tuple[Layer, ...]:
        return USUAL_LAYERS if self.layers is None else self.layers

    def at(self, position: Position) -> "Focus":
        return self.changed(across_index=position.across, sweep_index=position.along)


@dataclass(frozen=True)
class Scene:
    """An estimate, and the part of it that the user has chosen to look at. All that a view draws from."""

    estimate: Estimate
    focus: Focus = field(default_factory=Focus)
    pinned: Estimate | None = None
    placed: OwnSet | None = None  # points under the user's hand, which the experiment does not hold yet
    lit: str | None = None  # the term that the user points at

    @property
    def layers(self) -> set[Layer]:
        return {*self.focus.chosen_layers, *LAYERS_OF_TERM.get(self.lit or "", ())}

    def own_set(self, row: Row) -> OwnSet | None:
        """The points placed by hand, which stand in for the learning set in focus."""
        return (self.placed or self.estimate.experiment.problem.own_set) if row.source.takes_own_set else None

    def _first_along_sweep(self) -> int:
        learners = enumerate(self.estimate.by_learner)
        return next((index for index, rows in learners if rows[0].position.along is not None), 0)

    @property
    def learner_index(self) -> int:
        if self.focus.learner is None:
            if (diagnosis := self.estimate.diagnosis) and diagnosis.decision and diagnosis.decision.leads:
                return learner_named(diagnosis, None).learner_index or 0
            if self.estimate.rows[0].source.folds and (best := least_error(self.estimate.rows)):
                is_beside_sweep = self.estimate.sweep and not best.position.is_swept
                return self._first_along_sweep() if is_beside_sweep else best.learner_index
            return self._first_along_sweep()
        return min(max(self.focus.learner, 0), len(self.estimate.by_learner) - 1)

    @property
    def _swept_learner(self) -> int:
        """The focused learner or, if the sweep leaves it alone, the first that follows it."""
        is_swept = self.estimate.by_learner[self.learner_index][0].position.along is not None
        return self.learner_index if is_swept else self._first_along_sweep()

    @cached_property
    def position(self) -> Position:
        """The cursor: where the focus puts it, or else where the error is least."""
        sweep = self.estimate.sweep
        if sweep is None:
            return Position()
        chosen = sweep.nearest(self.focus.position)
        rows = self.estimate.rows_of(self._swept_learner, chosen)
        best = (least_error(rows) or rows[0]).position
        return sweep.nearest(chosen.filled_from(best).filled_from(Position(0, 0)))

    @property
    def swept_rows(self) -> list[Row]:
        """The rows of the trade-off through the cursor."""
        return self.estimate.rows_of(self._swept_learner, self.position.line)

    @cached_property
    def rows(self) -> list[Row]:
        """Each learner's row at the cursor."""
        return self.estimate.rows_at(self.position)

    @property
    def row(self) -> Row:
        return self.rows[self.learner_index]

    @cached_property
    def pinned_scene(self) -> "Scene | None":
        """The pinned estimate, at the same cursor if it has the same sweep. None if it has another loss."""
        if self.pinned is None or self.pinned.loss != self.estimate.loss:
            return None
        position = self.position if self.pinned.sweep == self.estimate.sweep else Position()
        return Scene(self.pinned, Focus(learner=self.focus.learner).at(position))

    @property
    def pinned_row(self) -> Row | None:
        return self.pinned_scene.row if self.pinned_scene else None

    def set_number(self, row: Row) -> int:
        return max(0, min(self.focus.set_number, row.sets - 1))

    def title_of(self, term: str) -> str:
        return self.estimate.decomposition.term_title(term)

    def name_of(self, row: Row, position: Position | None = None) -> str:
        """The learner's name, and the swept values at its own position, or at part of that."""
        sweep, words = self.estimate.sweep, [row.learner]
        for swept, value in sweep.settings_at(position or row.position) if sweep else ():
            title, text = swept_name(self.estimate, swept), value_text(value, swept)
            words.append(text if isinstance(value, str) else f"{title} = {text}")
        return ", ".join(words)


def value_text(value: object, swept: SweptParameter | None = None) -> str:
    """A sweep value as figures show it."""
    text = show_value(value, exactly=swept is not None and swept.is_exact)
    return text.replace("_", " ") if isinstance(value, str) else text.replace("-", "−")


def swept_title(estimate: Estimate, swept: SweptParameter) -> str:
    # Looking up an estimator's own parameter would import it.
    declared = None if swept.is_exact else estimate.experiment.declaration_of(swept)
    return declared.title if declared else swept.parameter.rpartition("params.")[2]


def swept_name(estimate: Estimate, swept: SweptParameter) -> str:
    """As it stands inside a sentence, or before an equals sign."""
    declared = None if swept.is_exact else estimate.experiment.declaration_of(swept)
    title = (declared and declared.short) or swept_title(estimate, swept)
    return title[0].lower() + title[1:] if len(title) > 2 and title[1].islower() else title
