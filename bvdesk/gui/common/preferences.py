"""The window's preferences."""

from PySide6.QtCore import QSettings

from bvdesk.files import own_folder


def preferences() -> QSettings:
    return QSettings(str(own_folder() / "preferences.ini"), QSettings.Format.IniFormat)
