"""Reads a Parquet, SPSS or Stata file in a process of its own.

A damaged file can crash the compiled libraries for these formats, which must not cost the user their work.
The engine's worker processes do not suit: they keep a large file's memory after it is read, and cannot be
started from a user's own `multiprocessing.Pool`.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from subprocess import PIPE, Popen

from bvdesk.cancellation import checkpoint
from bvdesk.tables.formats import isolated_process
from bvdesk.tables.formats.damage import damaged
from bvdesk.tables.grid.cells import Grid

_PYTHON_ERROR = 1  # the exit code after an exception, as opposed to a crash


def isolated_grid(content: bytes, format_name: str, encoding: str | None) -> Grid:
    """`format_name` is a key of `isolated_process.KINDS`."""
    # It finds modules where this process does, and never in the current folder.
    command = [sys.executable, "-P", "-m", isolated_process.__name__, format_name, encoding or ""]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    with (
        Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        exchange = pool.submit(process.communicate, content)
        try:
            while not wait([exchange], timeout=0.05).done:
                checkpoint()
        finally:
            process.kill()
    output, errors = exchange.result()
    if process.returncode == _PYTHON_ERROR:
        raise RuntimeError(f"The {format_name} reader failed:\n{errors.decode(errors='replace')}")
    if process.returncode:
        raise damaged(isolated_process.KINDS[format_name], "the reader crashed on it")
    return isolated_process.received(output)
