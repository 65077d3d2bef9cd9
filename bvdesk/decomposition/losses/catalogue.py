"""Every loss that a file or the panel can name. The first that suits a target is its default."""

from typing import TYPE_CHECKING, Literal

from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.losses.log import Log
from bvdesk.decomposition.losses.poisson import Poisson
from bvdesk.decomposition.losses.squared import Brier, Squared
from bvdesk.decomposition.losses.zero_one import ZeroOne
from bvdesk.errors import InputError

_ALL = (
    Squared(),
    ZeroOne(),
    Log(),
    Brier(),
    Poisson(),
)
LOSSES: dict[str, Loss] = {loss.name: loss for loss in _ALL}

if TYPE_CHECKING:
    LossName = str
    DecompositionName = str
else:
    LossName = Literal[*LOSSES]
    DecompositionName = Literal[*(one.name for loss in _ALL for one in loss.decompositions if one.name)]


def suited_losses(has_classes: bool, lowest_target: float) -> list[Loss]:
    return [loss for loss in LOSSES.values() if not loss.refusal(has_classes, lowest_target)]


def chosen_loss(name: str | None, has_classes: bool, lowest_target: float) -> Loss:
    """The loss of that name, or the default. Raises an `InputError` if it does not suit the target."""
    suited = suited_losses(has_classes, lowest_target)
    loss = LOSSES[name] if name else suited[0]
    if reason := loss.refusal(has_classes, lowest_target):
        allowed = " or ".join(f'"{one.name}"' for one in suited)
        raise InputError(f'must be {allowed}, not "{name}": the {loss.title} {reason}.', ("loss",))
    return loss
