"""Compiles kernels with numba. Importing this module is slow: only kernel modules do it."""

import ast
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import resolve_name
from os.path import getmtime
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.extending import register_jitable

from bvdesk.learners.compiling import being_compiled
from bvdesk.learning_set import Array
from bvdesk.version import VERSION

Function = TypeVar("Function", bound=Callable[..., Any])
MOST_CACHED_FILES = 100  # a release has about 20
_STEP = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_PACKAGE = __name__.partition(".")[0]
_ROOT = Path(__file__).parents[__name__.count(".")]  # the folder that holds the package
# The installers bring every kernel, compiled for a baseline processor: any with AVX2, which came in 2013.
# A lower one would slow the networks and neighbours everywhere. Older processors compile their own.
SHIPPED = Path(__file__).parent / "precompiled" / "kernels"
BASELINE_CPU, BASELINE_FEATURES = "x86-64", "+avx,+avx2,+bmi,+bmi2,+fma,+popcnt"


def cache_folder() -> Path:
    config: Any = numba.config
    return Path(config.CACHE_DIR or platformdirs.user_cache_path("bvdesk", appauthor=False), "kernels")


def _sources_of(kernel_file: Path) -> list[Path]:
    """This file and all ours that it imports, however indirectly: a kernel may inline any part of them."""
    files = [kernel_file]
    for file in files:  # the list grows as it is read
        files += sorted(_imported_files(file).difference(files))
    return files


@cache
def _imported_files(file: Path) -> frozenset[Path]:
    own = [name.split(".") for name in _imported_names(file) if name.partition(".")[0] == _PACKAGE]
    stems = [_ROOT.joinpath(*parts) for parts in own]
    paths = (path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py"))
    return frozenset(filter(Path.is_file, paths))


def _imported_names(file: Path) -> Iterator[str]:
    """In full. `from a import b` gives both a and a.b, since b may be a module."""
    package = ".".join(file.parent.relative_to(_ROOT).parts)
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


class _KernelCache(NullCache):
    """A kernel's machine code on disk: a file for each signature, named by all that the code depends on.

    numba's own cache watches only the kernel's file, and loads a damaged file unchecked. With it, the
    tests of a changed step and of damage in `test_compiled.py` fail.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        files = _sources_of(Path(inspect.getfile(function)))
        sources = [sha256(file.read_bytes()).digest() for file in files]
        self._origin = function.__qualname__, sources, VERSION, numba.__version__, sys.version

    def _name(self, signature: Any, machine: tuple[str, str, str]) -> str:
        """`machine` is the system, the processor and its features."""
        return f"{sha256(repr((self._origin, signature, machine)).encode()).hexdigest()[:32]}.nbc"

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        """None makes numba compile."""
        context.refresh()
        system, _, features = machine = context.codegen().magic_tuple()
        code = _checked_code(cache_folder() / self._name(signature, machine))
        if code is None and set(BASELINE_FEATURES.split(",")) <= set(features.split(",")):
            code = _checked_code(SHIPPED / self._name(signature, (system, BASELINE_CPU, BASELINE_FEATURES)))
        if code is None:
            being_compiled.add(self._origin[0])
            return None
        return cast(CompileResult, CompileResult._rebuild(context, *pickle.loads(code)))

    def save_overload(self, signature: Any, result: Any) -> None:
        being_compiled.discard(self._origin[0])
        code = dumps(result._replace(type_annotation="")._reduce())  # that names the builder's folders
        path = cache_folder() / self._name(signature, result.codegen.magic_tuple())
        with suppress(OSError):  # the kernel is then compiled at each start
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(sha256(code).digest() + code)
            for old in sorted(path.parent.glob("*.nbc"), key=getmtime)[:-MOST_CACHED_FILES]:
                old.unlink()


def _checked_code(path: Path) -> bytes | None:
    """None if the file is absent or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    checksum, code = content[:32], content[32:]
    return code if checksum == sha256(code).digest() else None


def kernel(function: Function) -> Function:
    """Compiled once, cached on disk, and run without the GIL."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compiled into the kernels that call it. It may not allocate, and so counts no references to arrays."""
    return register_jitable(**_STEP, forceinline=True)(function)


def vector_step(function: Function) -> Function:
    """As `step`, but sums may be reordered. NaN and infinity keep their meaning."""
    return register_jitable(**_STEP, fastmath={"reassoc", "contract"})(function)


def kernel_input(x: Array) -> Array:
    """A read-only view, whatever `x` is: numba would compile again for each kind of array."""
    view = np.ascontiguousarray(x, dtype=np.float64).view()
    view.flags.writeable = False
    return view
