"""Reads a Parquet, SPSS or Stata file in a process of its own.

A damaged file can crash the compiled libraries for these formats, which must not cost the user their work.
The engine's worker processes do not suit: they keep a large file's memory after it is read, and cannot be
started from a user's own `multiprocessing.Pool`.
"""

import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from subprocess import PIPE, Popen

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.tables.formats.damage import damaged
from bvdesk.tables.grid.cells import Grid

_KINDS = {"Parquet": "a Parquet file", "SPSS": "an SPSS file", "Stata": "a Stata file"}
_PYTHON_ERROR = 1  # the exit code after an exception, as opposed to a crash


def isolated_grid(content: bytes, format_name: str, encoding: str | None) -> Grid:
    """`format_name` is a key of `_KINDS`."""
    # It finds modules where this process does, and never in the current folder.
    command = [sys.executable, "-P", "-m", __name__, format_name, encoding or ""]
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
        raise damaged(_KINDS[format_name], "the reader crashed on it")
    answer: Grid | InputError = pickle.loads(output)  # written below, and never a part of the user's file
    if isinstance(answer, InputError):
        raise answer
    return answer


def _read(content: bytes, format_name: str, encoding: str | None) -> Grid:
    if format_name == "Parquet":
        from bvdesk.tables.formats.parquet import parquet_grid

        return parquet_grid(content)
    from bvdesk.tables.formats.statistical import spss_grid, stata_grid

    return (spss_grid if format_name == "SPSS" else stata_grid)(content, _KINDS[format_name], encoding)


def _answer(format_name: str, encoding: str) -> Grid | InputError:
    """What the reading process makes of its standard input."""
    try:
        return _read(sys.stdin.buffer.read(), format_name, encoding or None)
    except InputError as error:
        return error
    except MemoryError:
        return InputError("The file does not fit in memory. Save a part of it.")


if __name__ == "__main__":
    pickle.dump(_answer(*sys.argv[1:]), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
