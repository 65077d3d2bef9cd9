"""The setup program and the portable archive for Windows, both built on Linux."""

import shutil
from pathlib import Path, PureWindowsPath

import licences
import payload
import wine
from common import DIST, PACKAGING, WORK, archive_name, emptied, installer_name, place, remove, run, say
from wine import COMPILER

RESOURCE_COMPILER = "x86_64-w64-mingw32-windres"
TOOLS = {"makensis": "nsis", COMPILER: "gcc-mingw-w64-x86-64-win32", "wine": "wine wine64"}
FILES = PACKAGING / "windows"
PYTHON_LIBRARIES = (
    "ffi-*.dll",
    "libbz2.dll",
    "libcrypto-*.dll",
    "libexpat.dll",
    "liblzma.dll",
    "libssl-*.dll",
)


def build(release: payload.Release) -> list[Path]:
    application = emptied(WORK / "windows") / "bvdesk"
    _assemble(application, release)
    say("Packing for windows")
    setup = DIST / installer_name("windows", release.version)
    pack_installer(application, release.version, setup)
    archive = DIST / archive_name("windows", release.version)
    shutil.make_archive(str(archive.with_suffix("")), "zip", application.parent, application.name)
    return [setup, archive]


def _assemble(application: Path, release: payload.Release) -> None:
    conda, runtime = payload.conda_packages("windows"), application / "runtime"
    for path in (conda / "Lib", conda / "DLLs", *conda.glob("*.exe"), *conda.glob("*.dll")):
        place(path, runtime / path.name)
    for pattern in PYTHON_LIBRARIES:
        # Beside the modules that load them, where Windows looks before it looks along the PATH.
        (path,) = conda.glob(f"Library/bin/{pattern}")
        place(path, runtime / "DLLs" / path.name)
    remove(runtime / "DLLs", *payload.UNUSED_EXTENSIONS)
    packages = payload.fill_library(runtime / "Lib", "windows", release)
    _compile_kernels(application, packages)
    licences.gather(application / "licences", conda, packages)
    place(FILES / "search_path.py", runtime / "search_path.py")
    _draw_icon(release.icons / "bvdesk.png", runtime / "bvdesk.ico")
    _compile_launchers(application)


def _compile_kernels(application: Path, packages: Path) -> None:
    environment, bridge = wine.new_windows(WORK / "build-wine", "builder"), wine.bridge_gaps(application)
    payload.compile_kernels(packages, "wine", application / "runtime" / "python.exe", environment=environment)
    run("wineserver", "--wait", env=environment)
    bridge.unlink()
    remove(WORK, "build-wine")


def _draw_icon(picture: Path, icon: Path) -> None:
    (pillow,) = (pin for pin in payload.PINS["wheels"] if pin.startswith("pillow=="))
    run(
        *(
            payload.uv(),
            "run",
            "--no-project",
            "--python",
            payload.linux_python(),
            "--with",
            pillow,
            "python",
        ),
        *("-c", "import sys, PIL.Image; PIL.Image.open(sys.argv[1]).save(sys.argv[2])", picture, icon),
    )


def _compile_launchers(application: Path) -> None:
    resources = application.parent / "launcher.o"
    run(RESOURCE_COMPILER, "--include-dir", application / "runtime", FILES / "launcher.rc", resources)
    (application / "bin").mkdir()
    for name, subsystem, python in (
        ("bvdesk.exe", "-mwindows", r"runtime\\pythonw.exe"),
        ("bin/bvdesk.exe", "-mconsole", r"..\\runtime\\python.exe"),
    ):
        run(
            *(COMPILER, "-Os", "-s", "-Wall", "-Werror", "-municode", subsystem, f'-DPYTHON=L"{python}"'),
            *(FILES / "launcher.c", resources, "-lshlwapi", "-o", application / name),
        )


def pack_installer(application: Path, version: str, setup: Path) -> None:
    removals = application.parent / "removals.nsh"
    removals.write_text("\n".join(_removals(application)), encoding="utf-8")
    run(
        *("makensis", "-WX", "-INPUTCHARSET", "UTF8", f"-DVERSION={version}", f"-DAPPLICATION={application}"),
        *(f"-DREMOVALS={removals}", f"-DSETUP={setup}", FILES / "setup.nsi"),
    )


def _removals(application: Path) -> list[str]:
    """The uninstaller names each file, children first, so that it spares whatever a user saved among them."""
    lines = []
    for path in sorted(application.rglob("*"), reverse=True):
        if path.parent.name != "__pycache__":
            verb = "RMDir /r" if path.name == "__pycache__" else "RMDir" if path.is_dir() else "Delete"
            lines.append(f'{verb} "$INSTDIR\\{PureWindowsPath(path.relative_to(application))}"')
    return lines
