"""Checks the setup program and the Windows archive under Wine, in paths with a space and an accent."""

import os
import shutil
import subprocess
from pathlib import Path

import build_windows
import check_product as product
import wine
from check_product import OLDER_VERSION, SAVED_WORK, Reference
from check_screen import check_places, expect, window
from check_teaching import LESSON, check_slide
from common import DIST, WORK, archive_name, installer_name, place, run, say

from bvdesk.version import VERSION

TOOLS = build_windows.TOOLS
SETUP = DIST / installer_name("windows", VERSION)
ARCHIVE = DIST / archive_name("windows", VERSION)
SCRATCH = WORK / "check-windows"
DRIVE = SCRATCH / "wine" / "drive_c"
DOCUMENTS = DRIVE / "Mes données"
PORTABLE = DRIVE / "clé USB" / "bvdesk"
WINE = ("env", f"--chdir={DOCUMENTS}", "wine")
USER = "Zoé Léa"


def check(reference: Reference) -> None:
    say("Making a Windows under Wine")
    for variable in ("BVDESK_HOME", "NUMBA_CACHE_DIR", "QT_QPA_PLATFORM"):  # Wine would pass them on
        os.environ.pop(variable, None)
    os.environ.update(wine.new_windows(SCRATCH, USER))
    place(reference.files, DOCUMENTS)
    shutil.unpack_archive(ARCHIVE, PORTABLE.parent)
    _check_one_user(reference)
    _check_all_users(reference)
    _check_portable(reference)
    _restart()
    run("umount", PORTABLE)
    shutil.rmtree(SCRATCH)


def _restart() -> None:
    """Wine reads the PATH, and writes the registry out, only between sessions."""
    run("wineserver", "--wait")


def _windows_path(path: Path) -> str:
    return "\\".join(("C:", *path.relative_to(DRIVE).parts))


def _registry_names_bvdesk(hive: str) -> bool:
    _restart()
    text = (DRIVE.parent / f"{hive}.reg").read_text(encoding="utf-8")
    return any(trace in text for trace in (r"Uninstall\\bvdesk", r"Classes\\.bvdesk", r"bvdesk\\bin"))


def _uninstaller(application: Path) -> list[str | Path]:
    """As the manual has it: only a copy that is told its folder waits, and gives its own exit status."""
    copy = place(application / "uninstall.exe", DRIVE / "uninstall.exe")
    return [*WINE, copy, "/S", *f"_?={_windows_path(application)}".split()]


def _uninstall(name: str, application: Path, kept: list[Path]) -> None:
    run(*_uninstaller(application))
    _restart()
    left = {path for path in application.rglob("*") if path.is_file()}
    expect(left == set(kept), f"{name}: uninstalling leaves only the user's files")
    traces = [*DRIVE.rglob("bvdesk.lnk"), *filter(_registry_names_bvdesk, ("system", "user"))]
    expect(not traces, f"{name}: the shortcut, the file type and the PATH entry are gone")


def _older_setup() -> tuple[Path, Path]:
    application = place(PORTABLE, SCRATCH / "older" / "bvdesk")
    retired = product.make_older(application)
    build_windows.pack_installer(application, OLDER_VERSION, SCRATCH / "older.exe")
    return SCRATCH / "older.exe", retired


def _check_one_user(reference: Reference) -> None:
    name, bvdesk = "windows-one-user", (*WINE, "cmd", "/c", "bvdesk")
    application = DRIVE / "users" / USER / "AppData" / "Local" / "Programs" / "bvdesk"
    older, retired = _older_setup()
    run(*WINE, older, "/S", "/CurrentUser")
    expect(not _registry_names_bvdesk("system"), f"{name}: leaves the machine's registry alone")
    expect(OLDER_VERSION in run(*bvdesk, "--version"), f"{name}: an older release installs, onto the PATH")
    kept = [place(reference.files / SAVED_WORK, application / SAVED_WORK), wine.bridge_gaps(application)]
    run(*WINE, SETUP, "/S", "/CurrentUser")
    expect(VERSION in run(*bvdesk, "--version") and not (application / retired).exists(), f"{name}: upgrades")
    product.check_licences(name, application)

    (shortcut,) = (DRIVE / "users").rglob("bvdesk.lnk")
    with window([*WINE, "start", _windows_path(shortcut)], f"{name}-menu"):
        check_places(name)
        refusal = subprocess.run([*WINE, SETUP, "/S", "/CurrentUser"], capture_output=True)
        expect(refusal.returncode == 2, f"{name}: refuses to upgrade while it runs")
        refusal = subprocess.run(_uninstaller(application), capture_output=True)
        expect(refusal.returncode == 2, f"{name}: refuses to uninstall while it runs")
    product.check_tree_lesson(name, bvdesk, reference)
    product.check_diagnosis(name, bvdesk, reference)
    product.check_predict(name, bvdesk, DOCUMENTS, reference)
    reference.teaching.check(name, bvdesk, DOCUMENTS)
    product.check_first_lessons(name, bvdesk, DRIVE / "users")
    product.check_table(name, bvdesk, DOCUMENTS, reference)
    product.wait_until_closed()
    _uninstall(name, application, kept)


def _check_all_users(reference: Reference) -> None:
    name, application = "windows-all-users", DRIVE / "Program Files" / "Salle d'étude" / "bvdesk"
    # NSIS wants the folder last and unquoted, and Wine quotes any single argument that holds a space.
    run(*WINE, SETUP, "/S", "/AllUsers", *f"/D={_windows_path(application)}".split())
    expect(
        _registry_names_bvdesk("system") and any(DRIVE.glob("ProgramData/**/bvdesk.lnk")), f"{name}: installs"
    )
    kept = [wine.bridge_gaps(application)]
    expect(VERSION in run(*WINE, "cmd", "/c", "bvdesk", "--version"), f"{name}: is on the PATH")
    with window([*WINE, "start", SAVED_WORK], f"{name}-double-click", "marks"):
        pass
    workers = product.check_table(name, (*WINE, application / "bvdesk.exe"), DOCUMENTS, reference)
    expect(all(worker.endswith("pythonw.exe") for worker in workers), f"{name}: workers have no console")
    product.wait_until_closed()
    _uninstall(name, application, kept)


def _check_portable(reference: Reference) -> None:
    name, bvdesk = "windows-portable", (*WINE, PORTABLE / "bin" / "bvdesk.exe")
    wine.bridge_gaps(PORTABLE)
    _restart()
    run("mount", "--bind", "--read-only", PORTABLE, PORTABLE)
    product.check_licences(name, PORTABLE)
    with window([*WINE, PORTABLE / "bvdesk.exe", LESSON], name):
        check_slide(name)
    product.check_tree_lesson(name, bvdesk, reference)
    product.check_table(name, bvdesk, DOCUMENTS, reference)
