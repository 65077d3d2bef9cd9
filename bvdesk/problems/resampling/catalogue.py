"""Every resampler that a table's `protocol` can name."""

from typing import TYPE_CHECKING, Literal

from bvdesk.problems.resampling.base import Resampler
from bvdesk.problems.resampling.bootstrap import Bootstrap
from bvdesk.problems.resampling.disjoint import Disjoint
from bvdesk.problems.resampling.subsample import Subsample

_ALL = (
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
