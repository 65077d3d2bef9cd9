"""Where the window keeps what is its own: preferences, the log, unsaved work and pasted tables."""

import os
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings


def folder(name: str = "") -> Path:
    """It may not exist yet. BVDESK_HOME moves it, to a USB stick say."""
    home = os.environ.get("BVDESK_HOME") or platformdirs.user_data_path("bvdesk", appauthor=False)
    return Path(home) / name


def preferences() -> QSettings:
    return QSettings(str(folder() / "preferences.ini"), QSettings.Format.IniFormat)
