"""Experiments as TOML files."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from bvdesk.engine.experiment import Experiment
from bvdesk.errors import InputError
from bvdesk.files import read_bytes, write_bytes

MAX_BYTES = 1_000_000
MAX_ENCODED_BYTES = 56_000_000  # beside those: the tables and images that a lesson carries, in Base64
_ENCODED_TABLE = re.compile(rb"'''[A-Za-z0-9+/=\r\n]*+'''")


def read_toml(path: Path) -> dict[str, Any]:
    content = read_bytes(path, MAX_BYTES + MAX_ENCODED_BYTES)
    if len(content) > MAX_BYTES and len(_ENCODED_TABLE.sub(b"", content)) > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES / 1e6:,.0f} MB.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except ValueError as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path.name} is nested too deeply.") from None


def write_toml(path: Path, data: dict[str, Any]) -> None:
    write_toml_text(path, tomli_w.dumps(data, multiline_strings=True))


def write_toml_text(path: Path, text: str) -> None:
    try:
        write_bytes(path, text.encode())
    except UnicodeEncodeError:
        raise InputError(
            f"Cannot write {path}: the table's file name is not UTF-8, as TOML needs. Rename the table."
        ) from None


def rewrite_experiment(path: Path, experiment: Experiment) -> None:
    """Puts an experiment in the place of the one in this file, whose comments and layout stay."""
    from bvdesk.storage.toml_editing import edited

    def meaning(data: dict[str, Any]) -> dict[str, Any]:
        return experiment_data(located(Experiment.parse(data), path.parent), path.parent)

    new = experiment_data(experiment, path.parent)
    try:
        old = meaning(read_toml(path))
    except InputError:  # it is gone, or no longer an experiment
        write_toml(path, new)
        return None
    text = edited(read_bytes(path, MAX_BYTES).decode("utf-8-sig"), old, new)
    with suppress(ValueError):
        if meaning(tomllib.loads(text)) == new:
            return write_toml_text(path, text)
    raise InputError(
        f"{path.name} is laid out so that it cannot be edited in place. Save under another name."
    )


def located(experiment: Experiment, folder: Path) -> Experiment:
    """With its tables' paths, which are relative to `folder`, made absolute."""
    for key, path in experiment.problem.files.items():
        path = os.path.normpath(folder.absolute() / os.path.expanduser(path))  # noqa: PTH111
        experiment = experiment.changed_at(("problem", key), path)
    return experiment


def experiment_data(experiment: Experiment, folder: Path) -> dict[str, Any]:
    """Plain values, with the tables' paths relative to `folder`."""
    data = experiment.to_data()
    for key, path in experiment.problem.files.items():
        with suppress(ValueError):  # another drive has no relative path
            data["problem"][key] = Path(os.path.relpath(path, folder)).as_posix()
    return data


def shareable_data(experiment: Experiment, folder: Path) -> dict[str, Any]:
    """For a file in `folder` that others may get: a table's path must not give a home folder away.

    It is relative where that leads through nothing above the folder or the home, and else the bare name.
    """
    folder, home = Path(os.path.abspath(folder)), os.path.expanduser("~")  # noqa: PTH100, PTH111
    data = experiment_data(experiment, folder)
    for key, path in experiment.problem.files.items():
        table = Path(path)
        if not (table.is_relative_to(folder) or (table.is_relative_to(home) and folder.is_relative_to(home))):
            data["problem"][key] = table.name
    return data
