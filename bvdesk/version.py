"""The release number, and digests of the code that computes the numbers."""

from functools import cache
from hashlib import sha256
from pathlib import Path

VERSION = "2.0.0"  # the package, the installers and every saved file take it from here

_PACKAGE = Path(__file__).parent
_ONLY_SHOWING = ("cli", "export", "figures", "gui", "lessons", "resources", "state")
_NUMERICAL_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy")


@cache
def code_digest() -> str:
    """Equal for two copies of bvdesk that compute with the same code, whatever their release numbers say."""
    digest = sha256()
    for parts in sorted(path.relative_to(_PACKAGE).parts for path in _PACKAGE.rglob("[!.]*.py")):
        if parts[0] not in _ONLY_SHOWING:
            # As text, since git gives Windows other line ends.
            digest.update(repr((parts, _PACKAGE.joinpath(*parts).read_text("utf-8"))).encode())
    return digest.hexdigest()[:16]


@cache
def build_digest() -> str:
    """Equal where the code and its numerical libraries are, so that a run goes on with the same digits."""
    from importlib.metadata import version

    return sha256(repr([code_digest(), *map(version, _NUMERICAL_LIBRARIES)]).encode()).hexdigest()[:16]
