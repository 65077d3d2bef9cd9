"""Compiles kernels with numba. Importing this module is slow: only kernel modules do it."""

import os
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.extending import register_jitable

from bvdesk.learning_set import Array

Function = TypeVar("Function", bound=Callable[..., Any])
_STEP = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


def _ensure_cache_folder() -> None:
    """numba refuses to load a cached kernel when it finds no folder that it can write."""
    config: Any = numba.config
    if config.CACHE_DIR or _is_writable(Path(__file__).parent / "__pycache__"):
        return
    folder = platformdirs.user_cache_path("bvdesk", appauthor=False) / "kernels"
    if not _is_writable(folder):
        folder = Path(tempfile.mkdtemp(prefix="bvdesk-kernels-"))
    os.environ["NUMBA_CACHE_DIR"] = config.CACHE_DIR = str(folder)


def _is_writable(folder: Path) -> bool:
    """By trying. On Windows, `os.access` passes every folder, and `tempfile` then retries without end."""
    probe = folder / uuid.uuid4().hex
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def kernel(function: Function) -> Function:
    """Compiled once, cached on disk, and run without the GIL."""
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


def step(function: Function) -> Function:
    """Compiled into the kernels that call it. It may not allocate, and so counts no references to arrays.

    numba does not notice that a step in another file has changed: delete `__pycache__` after editing one.
    """
    return register_jitable(**_STEP, forceinline=True)(function)


def vector_step(function: Function) -> Function:
    """As `step`, but sums may be reordered. NaN and infinity keep their meaning."""
    return register_jitable(**_STEP, fastmath={"reassoc", "contract"})(function)


def kernel_input(x: Array) -> Array:
    """A read-only view, whatever `x` is: numba would compile again for each kind of array."""
    view = np.ascontiguousarray(x, dtype=np.float64).view()
    view.flags.writeable = False
    return view


_ensure_cache_folder()
