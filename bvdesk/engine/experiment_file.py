"""Experiments as TOML files."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.files import read_bytes, write_bytes
from bvdesk.problems.tables import TableFile

MAX_BYTES = 1_000_000


def read_toml(path: Path) -> dict[str, Any]:
    content = read_bytes(path, MAX_BYTES)
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except ValueError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path.name} is nested too deeply.") from None


def write_toml(path: Path, data: dict[str, Any]) -> None:
    write_bytes(path, tomli_w.dumps(data, multiline_strings=True).encode())


def located(experiment: Experiment, folder: Path) -> Experiment:
    """With its table's path, which is relative to `folder`, made absolute."""
    if isinstance(experiment.problem, TableFile):
        path = os.path.normpath(folder.absolute() / os.path.expanduser(experiment.problem.path))  # noqa: PTH111
        return experiment.changed_at(("problem", "path"), path)
    return experiment


def experiment_data(experiment: Experiment, folder: Path) -> dict[str, Any]:
    """Plain values, with the table's path relative to `folder`."""
    data = experiment.to_data()
    if isinstance(experiment.problem, TableFile):
        with suppress(ValueError):  # another drive has no relative path
            data["problem"]["path"] = Path(os.path.relpath(experiment.problem.path, folder)).as_posix()
    return data
