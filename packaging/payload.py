"""What every installer holds: a Python, the pinned wheels and bvdesk, trimmed and byte-compiled."""

import os
import runpy
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from common import PACKAGING, REPOSITORY, WORK, emptied, remove, run, say

PINS = tomllib.loads((PACKAGING / "pins.toml").read_text(encoding="utf-8"))
PYTHON_VERSION = "3.12"
CONDA_PLATFORMS = {"linux": "linux-64", "windows": "win-64"}
WHEEL_PLATFORMS = {"linux": "x86_64-manylinux_2_28", "windows": "x86_64-pc-windows-msvc"}

UNUSED_STANDARD_LIBRARY = (
    *("config-*", "curses", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "sqlite3", "test", "tkinter"),
    *("turtle*", "venv", "site-packages/*", "**/__pycache__"),
)
UNUSED_EXTENSIONS = ("_crypt*", "_curses*", "_sqlite3*", "_test*", "_tkinter*", "nis*", "readline*", "xx*")
UNUSED_IN_WHEELS = (
    *("bin", "share", "*.whl", ".lock", "bvdesk-*/direct_url.json", "bvdesk-*/uv_*.json"),
    *("*/**/tests", "pyqtgraph/examples", "**/*.lib", "**/*.a", "pyreadstat/*.c"),
)
UNUSED_IN_QT = (
    *(
        "*Qml*",
        "*qml*",
        "*Quick*",
        "*6Labs*",
        "*[Dd]esigner*",
        "*Help*",
        "*Sql*",
        "*UiTools*",
        "*Compositor*",
    ),
    *("*EglF*", "*eglfs*", "*-server", "*virtualkeyboard*", "*qpdf*", "sqldrivers", "opengl32sw.dll"),
    *("assistant*", "linguist*", "lrelease*", "lupdate*", "*.exe", "libexec", "*.pyi"),
    *("doc", "glue", "include", "metatypes", "resources", "scripts", "translations", "typesystems"),
)


@dataclass(frozen=True)
class Release:
    source: Path
    wheel: Path
    version: str

    @property
    def icons(self) -> Path:
        return self.source / "resources" / "icons"


def committed_release() -> Release:
    """A copy of HEAD, so that no uncommitted file reaches an installer."""
    source = emptied(WORK / "source")
    run("git", "archive", "--output", WORK / "source.tar", "HEAD", cwd=REPOSITORY)
    run("tar", "--extract", "--file", WORK / "source.tar", "--directory", source)
    run(uv(), "build", "--wheel", "--python", linux_python(), source)
    (wheel,) = source.glob("dist/*.whl")
    return Release(source, wheel, runpy.run_path(str(source / "bvdesk" / "version.py"))["VERSION"])


@cache
def conda_packages(system: str) -> Path:
    """The folder into which the system's pinned conda-forge packages are unpacked."""
    say(f"Fetching Python for {system}")
    folder = WORK / f"conda-{system}"
    remove(WORK, folder.name)
    run(
        *("micromamba", "create", "--yes", "--no-deps", "--always-copy", "--no-pyc"),
        *("--override-channels", "--channel", "conda-forge", "--platform", CONDA_PLATFORMS[system]),
        *("--root-prefix", WORK / "conda-cache", "--prefix", folder),
        # The paths built into the Linux libraries then name the system's keyboard and time-zone data.
        *(("--relocate-prefix", "/usr") if system == "linux" else ()),
        *PINS["runtime"][system],
    )
    remove(folder, "conda-meta/pip-*")  # micromamba adds pip unasked; no installer holds it
    return folder


def linux_python() -> Path:
    return conda_packages("linux") / "bin" / f"python{PYTHON_VERSION}"


@cache
def uv() -> Path:
    tools = WORK / "tools"
    run(sys.executable, "-m", "venv", tools)
    run(tools / "bin" / "pip", "install", PINS["uv"])
    return tools / "bin" / "uv"


def fill_library(library: Path, system: str, release: Release) -> Path:
    """Installs bvdesk and its wheels beside the standard library in `library`, and returns their folder."""
    say(f"Installing the wheels for {system}")
    packages = library / "site-packages"
    remove(library, *UNUSED_STANDARD_LIBRARY)
    run(
        *(uv(), "pip", "install", "--python", linux_python(), "--python-platform", WHEEL_PLATFORMS[system]),
        *("--only-binary", ":all:", "--link-mode", "copy", "--target", packages),
        *PINS["wheels"],
        release.wheel,
    )
    _refuse_unpinned(packages)
    remove(packages, *UNUSED_IN_WHEELS)
    remove(packages / "PySide6", *(f"**/{pattern}" for pattern in UNUSED_IN_QT))
    _trim_languages(packages / "babel" / "locale-data", release)
    say("Compiling the byte code")
    run(
        *(linux_python(), "-I", "-m", "compileall", "-q", "-f", "-j", "0", "-s", library),
        # Archives and FAT round the times of files, which would make ordinary byte code look stale.
        *("--invalidation-mode", "unchecked-hash", library),
    )
    return packages


def compile_kernels(packages: Path, *python: str | Path, environment: Mapping[str, str] = os.environ) -> None:
    """`python` starts the installer's own, as a kernel fits only the Python and system that compiled it."""
    say("Compiling the kernels")
    script = "from bvdesk.learners.warming import compile_for_installers; compile_for_installers()"
    run(*python, "-I", "-B", "-c", script, env=environment)
    if not any(packages.glob("bvdesk/learners/precompiled/kernels/*.nbc")):
        raise SystemExit(f"No kernel was compiled into {packages}.")


def _trim_languages(folder: Path, release: Release) -> None:
    """babel has data for a thousand locales. bvdesk reads the months of a few, which inherit from root."""
    months = release.source / "bvdesk" / "tables" / "typing" / "months.py"
    used = {"root", *runpy.run_path(str(months))["LANGUAGES"]}
    remove(folder, *[file.name for file in folder.glob("*.dat") if file.stem not in used])


def _refuse_unpinned(packages: Path) -> None:
    found = {
        f"{each.name.lower().replace('_', '-')}=={each.version}"
        for each in distributions(path=[str(packages)])
        if each.name != "bvdesk"
    }
    if unpinned := sorted(found - set(PINS["wheels"])):
        raise SystemExit(f"Add to the wheels in packaging/pins.toml: {', '.join(unpinned)}")
