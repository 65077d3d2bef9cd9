"""Reads a Parquet, SPSS or Stata file in a process of its own.

A damaged file can crash the compiled libraries for these formats, which must not cost the user their work.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from io import BytesIO
from subprocess import PIPE, Popen

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.tables.formats import isolated_process
from bvdesk.tables.formats.cells import Declared, Grid, as_text
from bvdesk.tables.formats.damage import damaged
from bvdesk.tables.formats.stored import stored_grid

_PANDAS_INDEX = "__index_level_"
_PYTHON_ERROR = 1  # the exit code after an exception, as opposed to a crash


def isolated_grid(content: bytes, format_name: str) -> Grid:
    """`format_name` is a key of `isolated_process.KINDS`."""
    output = _output_of_process(content, format_name)
    last = json.loads(output[output.rfind(b"\n", 0, -1) + 1 :])
    if isinstance(last, dict) and "refusal" in last:
        raise InputError(last["refusal"])
    messages = map(json.loads, BytesIO(output))
    head = next(messages)
    grid = stored_grid(head["names"], messages)
    for at, labels in enumerate(head["labels"]):
        if labels:
            by_cell = {as_text(value): label for value, label in labels}
            grid.declared[at] = replace(grid.declared.get(at, Declared()), value_labels=by_cell)
    for at, name in enumerate(grid.names):
        if name.startswith(_PANDAS_INDEX):
            grid.left_out.add(at)
            grid.warnings.append(f"Left out {quoted(name)}: it is the unnamed index that pandas writes.")
    return grid


def _output_of_process(content: bytes, format_name: str) -> bytes:
    # It finds modules where this process does, and never in the current folder.
    command = [sys.executable, "-P", "-m", isolated_process.__name__, format_name]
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
    return output
