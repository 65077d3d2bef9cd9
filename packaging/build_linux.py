"""The Debian package and the portable archive for Linux."""

from pathlib import Path
from string import Template

import licences
import payload
from common import DIST, PACKAGING, WORK, archive_name, emptied, installer_name, place, remove, run, say

TOOLS = {"dpkg-deb": "dpkg", "xz": "xz-utils"}
FILES = PACKAGING / "linux"
PYTHON = f"python{payload.PYTHON_VERSION}"
XZ_LEVEL = 2  # higher levels are much slower

PYTHON_LIBRARIES = (
    *("libbz2.so.1.0", "libcrypto.so.3", "libexpat.so.1", "libffi.so.8", "liblzma.so.5", "libssl.so.3"),
    "libz.so.1",
)
# Qt needs these, a desktop may lack them, and an offline one cannot fetch them.
# libxkbcommon comes along because its x11 half only works with the same release.
QT_LIBRARIES = (
    *("libxcb-cursor.so.0", "libxcb-icccm.so.4", "libxcb-image.so.0", "libxcb-keysyms.so.1"),
    *("libxcb-render-util.so.0", "libxcb-shape.so.0", "libxcb-util.so.1", "libxcb-xkb.so.1"),
    *("libxkbcommon.so.0", "libxkbcommon-x11.so.0"),
)


def build(release: payload.Release) -> list[Path]:
    root = emptied(WORK / "linux")
    application = root / "opt" / "bvdesk"
    _assemble(application, release)
    say("Packing for linux")
    package = DIST / installer_name("linux", release.version)
    pack_installer(root, release.version, release.icons, package)
    return [package, _pack_archive(application, DIST / archive_name("linux", release.version))]


def _assemble(application: Path, release: payload.Release) -> None:
    conda, runtime = payload.conda_packages("linux"), application / "runtime"
    for name in (f"bin/{PYTHON}", f"lib/{PYTHON}", *(f"lib/{name}" for name in PYTHON_LIBRARIES)):
        place(conda / name, runtime / name)
    remove(runtime / "lib" / PYTHON / "lib-dynload", *payload.UNUSED_EXTENSIONS)
    packages = payload.fill_library(runtime / "lib" / PYTHON, "linux", release)
    payload.compile_kernels(packages, runtime / "bin" / PYTHON)
    for name in QT_LIBRARIES:
        place(conda / "lib" / name, packages / "PySide6" / "Qt" / "lib" / name)
    licences.gather(application / "licences", conda, packages)
    place(FILES / "bvdesk", application / "bvdesk")
    run("chmod", "-R", "u+w,go=u-w", application)


def pack_installer(root: Path, version: str, icons: Path, package: Path) -> None:
    """Adds the desktop's files to `root`, which holds opt/bvdesk, and makes a package of it."""
    share = root / "usr" / "share"
    place(FILES / "bvdesk.desktop", share / "applications" / "bvdesk.desktop")
    place(FILES / "bvdesk.xml", share / "mime" / "packages" / "bvdesk.xml")
    place(icons / "bvdesk.svg", share / "icons" / "hicolor" / "scalable" / "apps" / "bvdesk.svg")
    place(icons / "bvdesk.png", share / "icons" / "hicolor" / "256x256" / "apps" / "bvdesk.png")
    emptied(share / "doc" / "bvdesk").joinpath("licences").symlink_to("/opt/bvdesk/licences")
    place(FILES / "copyright", share / "doc" / "bvdesk" / "copyright").chmod(0o644)
    emptied(root / "usr" / "bin").joinpath("bvdesk").symlink_to("/opt/bvdesk/bvdesk")

    kilobytes = run("du", "--summarize", "--apparent-size", "-k", root).split()[0]
    control = Template((FILES / "control").read_text(encoding="utf-8"))
    place(FILES / "prerm", root / "DEBIAN" / "prerm")
    (root / "DEBIAN" / "control").write_text(
        control.substitute(version=version, kilobytes=kilobytes), encoding="utf-8"
    )
    run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{XZ_LEVEL}", "--build", root, package)


def _pack_archive(application: Path, archive: Path) -> Path:
    run(
        *("tar", "--create", "--file", archive, "--use-compress-program", f"xz -T0 -{XZ_LEVEL}"),
        # Desktops mount FAT sticks so that only files with such an ending can run.
        *("--transform", f"s|/bin/{PYTHON}$|/bin/python.exe|"),
        *("--owner=0", "--group=0", "--directory", application.parent, application.name),
    )
    return archive
