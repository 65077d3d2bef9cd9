"""See, live, how a learner's error splits into noise, bias and variance."""

from importlib import import_module
from typing import TYPE_CHECKING

from bvdesk.errors import InputError
from bvdesk.version import VERSION as __version__

if TYPE_CHECKING:
    from bvdesk.api import Result, decompose, load, run, stream

__all__ = ["InputError", "Result", "__version__", "decompose", "load", "run", "stream"]


def __getattr__(name: str) -> object:
    # On first use, so that worker processes and `bvdesk --help` start quickly.
    if name in __all__:
        return getattr(import_module("bvdesk.api"), name)
    raise AttributeError(f"module 'bvdesk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
