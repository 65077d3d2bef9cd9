"""File dialogs that remember their folder, and the list of recent files."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.widgets import ask

RECENT_FILES = 10


def _last_folder() -> Path:
    return Path(str(preferences().value("files/folder", str(Path.home()))))


def _chosen(name: str) -> Path | None:
    if name:
        preferences().setValue("files/folder", str(Path(name).parent))
    return Path(name) if name else None


def file_to_open(parent: QWidget, title: str, kinds: Mapping[str, tuple[str, ...]]) -> Path | None:
    filters = [f"{kind} ({' '.join(f'*{ending}' for ending in endings)})" for kind, endings in kinds.items()]
    return _chosen(
        QFileDialog.getOpenFileName(
            parent, title, str(_last_folder()), ";;".join([*filters, "All files (*)"])
        )[0]
    )


def file_to_save(
    parent: QWidget, title: str, name: str, kinds: Mapping[str, str], folder: Path | None = None
) -> Path | None:
    """`kinds` names each ending. A name typed without one of them gets that of the chosen kind."""
    filters = {f"{kind} (*{ending})": ending for ending, kind in kinds.items()}
    stem = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "untitled"
    text, kind = QFileDialog.getSaveFileName(
        parent, title, str((folder or _last_folder()) / stem), ";;".join(filters)
    )
    path = _chosen(text)
    if path is None or path.suffix.lower() in kinds:
        return path
    path = path.with_name(path.name + filters.get(kind, next(iter(kinds))))
    if (
        path.exists()
        and ask(parent, title, f"{path.name} exists. Replace it?", ("Replace", "Cancel")) != "Replace"
    ):
        return None
    return path


def folder_to_use(parent: QWidget, title: str) -> str:
    return QFileDialog.getExistingDirectory(parent, title, str(_last_folder()))


def recent_files() -> list[Path]:
    return [Path(name) for name in str(preferences().value("files/recent", "")).splitlines()]


def note_recent(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    preferences().setValue("files/recent", "\n".join(map(str, list(paths)[:RECENT_FILES])))
