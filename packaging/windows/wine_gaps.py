"""Steers round two things that Wine 8 lacks. It is copied in as sitecustomize, and is not shipped."""

import sys

sys.modules["_wmi"] = None  # `platform` then asks the registry instead

if "bvdesk" in sys.orig_argv and not {"run", "--version"} & set(sys.orig_argv):
    from PySide6.QtGui import QGuiApplication

    QGuiApplication.setDesktopSettingsAware(False)  # reading them needs WinRT's UISettings
