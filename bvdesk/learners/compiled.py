"""Compiles kernels with numba. Importing this module is slow: only kernel modules do it."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


def _ensure_cache_folder() -> None:
    """numba refuses to load a cached kernel when it finds no folder that it can write."""
    config: Any = numba.config
    if config.CACHE_DIR or os.access(Path(__file__).parent, os.W_OK):
        return
    folder = platformdirs.user_cache_path("bvdesk", appauthor=False) / "kernels"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="bvdesk-kernels-"))
    os.environ["NUMBA_CACHE_DIR"] = config.CACHE_DIR = str(folder)


def kernel(function: Function) -> Function:
    """Compiled once, cached on disk, and run without the GIL."""
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))


_ensure_cache_folder()
