"""SPSS and Stata files, with their value labels and declared missing values.

A damaged file can crash the C library that reads them, so it runs in a process of its own.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from io import BytesIO
from subprocess import PIPE, Popen
from typing import Literal

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.tables.formats import statistical_process
from bvdesk.tables.formats.cells import Declared, Grid, as_text
from bvdesk.tables.formats.damage import damaged
from bvdesk.tables.formats.stored import stored_grid

_PYTHON_ERROR = 1  # the exit code after an exception, as opposed to a crash


def statistical_grid(content: bytes, program: Literal["SPSS", "Stata"]) -> Grid:
    messages = map(json.loads, BytesIO(_output_of_process(content, program)))
    head = next(messages)
    if "refusal" in head:
        raise InputError(head["refusal"])
    grid = stored_grid(head["names"], messages)
    for at, labels in enumerate(head["labels"]):
        if labels:
            by_cell = {as_text(value): label for value, label in labels}
            grid.declared[at] = replace(grid.declared.get(at, Declared()), value_labels=by_cell)
    return grid


def _output_of_process(content: bytes, program: str) -> bytes:
    # It finds modules where this process does, and never in the current folder.
    command = [sys.executable, "-P", "-m", statistical_process.__name__, program]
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
        raise RuntimeError(f"The {program} reader failed:\n{errors.decode(errors='replace')}")
    if process.returncode:
        raise damaged(statistical_process.KINDS[program], "the reader crashed on it")
    return output
