"""A sweep over one parameter or two, and the positions in its grid."""

from collections.abc import Callable
from typing import Annotated, NamedTuple, TypeVar

from pydantic import PlainValidator

from bvdesk.errors import InputError
from bvdesk.parameters import Settings, SweepValue, parameter, show_value, sweep_values

Item = TypeVar("Item")


class Position(NamedTuple):
    """A place in a sweep: an index into the values of each parameter, or None where that plays no part.

    Positions sort as rows do.
    """

    across: int | None = None
    along: int | None = None

    def filled_from(self, other: "Position") -> "Position":
        return Position(*(theirs if own is None else own for own, theirs in zip(self, other, strict=True)))

    def shared_with(self, other: "Position") -> "Position":
        """Without the parameters that play no part in the other."""
        return Position(*(None if theirs is None else own for own, theirs in zip(self, other, strict=True)))

    def matches(self, other: "Position") -> bool:
        (across, along), (their_across, their_along) = self, other
        return (across == their_across or None in (across, their_across)) and (
            along == their_along or None in (along, their_along)
        )

    @property
    def line(self) -> "Position":
        """What it shares with the positions that differ in the first parameter alone."""
        return Position(across=self.across)

    @property
    def is_swept(self) -> bool:
        return self != Position()


class SweptParameter(Settings):
    """One parameter, and the values that it takes."""

    values: Annotated[tuple[SweepValue, ...], PlainValidator(sweep_values)] = parameter(
        ..., "Values", "The values to try."
    )
    parameter: str = parameter(..., "Parameter", 'A learner\'s ("k"), "learning_size" or "problem.noise".')

    @property
    def varies_problem(self) -> bool:
        return self.parameter.partition(".")[0] == "problem"

    @property
    def varies_learners(self) -> bool:
        return self.parameter != "learning_size" and not self.varies_problem

    @property
    def is_exact(self) -> bool:
        """Whether 1 and 1.0 are different values, as they are to an estimator."""
        return "params." in self.parameter

    def label(self, value: SweepValue) -> str:
        return show_value(value, self.is_exact)


class Axis(NamedTuple):
    """A swept parameter's place in positions, in files and in tables of results."""

    swept: SweptParameter
    name: str  # the field of `Position`
    path: tuple[str, ...]  # in the experiment
    key: str  # of its column, and in the JSON result

    def index_in(self, position: Position) -> int | None:
        index: int | None = getattr(position, self.name)
        return index

    def value_at(self, position: Position) -> SweepValue:
        index = self.index_in(position)
        return None if index is None else self.swept.values[index]


class Sweep(SweptParameter):
    """A parameter to sweep, and maybe a second, at each of whose values the first is swept."""

    across: Annotated[SweptParameter, PlainValidator(SweptParameter.parse)] | None = None

    @property
    def axes(self) -> list[Axis]:
        """The one that varies slowest comes first."""
        along = Axis(self, "along", ("sweep",), "sweep_value")
        return (
            [Axis(self.across, "across", ("sweep", "across"), "across_value"), along]
            if self.across
            else [along]
        )

    def nearest(self, position: Position) -> Position:
        """The closest position that this sweep has."""
        indices = ((axis, axis.index_in(position)) for axis in self.axes)
        return Position(
            **{
                axis.name: min(max(at, 0), len(axis.swept.values) - 1)
                for axis, at in indices
                if at is not None
            }
        )

    def settings_at(self, position: Position) -> list[tuple[SweptParameter, SweepValue]]:
        """The parameters that play a part there, with their values."""
        axes = [axis for axis in self.axes if axis.index_in(position) is not None]
        return [(axis.swept, axis.value_at(position)) for axis in axes]


def grid(
    axes: list[Axis], start: Item, change: Callable[[Item, str, SweepValue], Item]
) -> dict[Position, Item]:
    """`start` at each position of these axes. `change` sets one parameter, by its name."""
    items = {Position(): start}
    for axis in axes:
        swept = axis.swept
        try:
            items = {
                position._replace(**{axis.name: index}): change(item, swept.parameter, value)
                for position, item in items.items()
                for index, value in enumerate(swept.values)
            }
        except InputError as error:
            raise InputError(f"{swept.parameter} {error.reason}", (*axis.path, "values")) from None
    return items
