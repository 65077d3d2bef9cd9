"""See, live, how a learner's error splits into noise, bias and variance."""

from importlib import import_module

from bvdesk.version import VERSION as __version__

# Nothing else is imported here: under `python -m`, the current folder is still searched first.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from bvdesk.api.decomposing import decompose
    from bvdesk.api.diagnosing import diagnose
    from bvdesk.api.given import from_predictions
    from bvdesk.api.result import Result
    from bvdesk.api.running import load, run, stream
    from bvdesk.errors import InputError

__all__ = [
    "InputError",
    "Result",
    "__version__",
    "decompose",
    "diagnose",
    "from_predictions",
    "load",
    "run",
    "stream",
]
_MODULES = {
    "InputError": "errors",
    "Result": "api.result",
    "decompose": "api.decomposing",
    "diagnose": "api.diagnosing",
    "from_predictions": "api.given",
}


def __getattr__(name: str) -> object:
    # On first use, so that worker processes and `bvdesk --help` start quickly.
    if name in __all__:
        return getattr(import_module(f"bvdesk.{_MODULES.get(name, 'api.running')}"), name)
    raise AttributeError(f"module 'bvdesk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
