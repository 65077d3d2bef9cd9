"""Every resampler that a table's `protocol` can name."""

from typing import TYPE_CHECKING, Any, Literal

from bvdesk.learning_set import RowStructure
from bvdesk.parameters import parameter
from bvdesk.problems.resampling.base import Resampler
from bvdesk.problems.resampling.bootstrap import Bootstrap
from bvdesk.problems.resampling.cross_validation import CrossValidation
from bvdesk.problems.resampling.disjoint import Disjoint
from bvdesk.problems.resampling.forward import Forward
from bvdesk.problems.resampling.grouped import Grouped, check_group_count
from bvdesk.problems.resampling.subsample import Subsample
from bvdesk.problems.sampling import Sizes

_ALL = (
    CrossValidation,
    Disjoint,
    Subsample,
    Bootstrap,
)
RESAMPLERS: dict[str, type[Resampler]] = {resampler.name: resampler for resampler in _ALL}
PROTOCOL_HELP = " ".join(f"{resampler.name}: {resampler.summary}." for resampler in _ALL)

if TYPE_CHECKING:
    Protocol = str
    ProtocolOrTruth = str
else:
    Protocol = Literal[*RESAMPLERS]
    ProtocolOrTruth = Literal["truth", *RESAMPLERS]


def usual_protocol(has_size: bool) -> str:
    """Whoever names the size of a learning set asks about that size, and not about the full one."""
    return (Disjoint if has_size else CrossValidation).name


def possible_split(split: str, protocol: str | None) -> str:
    """The bootstrap takes no groups or time, so none are sought for it."""
    return "shuffled" if split == "auto" and protocol == Bootstrap.name else split


def protocol_parameter(further_help: str = "") -> Any:
    """An experiment fills it in with the `usual_protocol`."""
    return parameter(None, "Protocol", further_help + PROTOCOL_HELP, absent="default")


def resampler_for(
    protocol: str, structure: RowStructure, rows: int, sizes: Sizes, test_rows: int = 0
) -> Resampler:
    """The protocol's own for independent rows, and else one that also respects their groups and times."""
    if protocol == CrossValidation.name:
        return CrossValidation(rows, sizes, test_rows, structure)
    if structure.is_plain:
        return RESAMPLERS[protocol](rows, sizes, test_rows)
    if structure.groups is not None:
        check_group_count(structure.groups[: rows - test_rows])
    kind = Grouped if structure.times is None else Forward
    return kind(RESAMPLERS[protocol], structure, rows, sizes, test_rows)
