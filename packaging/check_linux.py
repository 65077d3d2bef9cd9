"""Checks the Debian package and the Linux archive, as an ordinary user in throwaway Debian systems."""

import hashlib
import shutil
from pathlib import Path

import build_linux
import check_product as product
from check_product import OLDER_VERSION, SAVED_WORK, Reference
from check_screen import DISPLAY, check_places, expect, window
from check_teaching import LESSON, check_slide
from common import DIST, REPOSITORY, WORK, archive_name, emptied, installer_name, place, run, say

from bvdesk.version import VERSION

TOOLS = {"debootstrap": "debootstrap", "mkfs.exfat": "exfatprogs", "mount.exfat-fuse": "exfat-fuse"}
PACKAGE = DIST / installer_name("linux", VERSION)
ARCHIVE = DIST / archive_name("linux", VERSION)
SCRATCH = WORK / "check-linux"
RELEASE = "bookworm"
DESKTOP = "libglib2.0-bin, shared-mime-info, desktop-file-utils, hicolor-icon-theme"
USER = "1000"
HOME = "home/zoé"
DOCUMENTS = "srv/my work"


def _roots() -> Path:
    """Kept between checks, until the package's dependencies change."""
    needs = run("dpkg-deb", "--field", PACKAGE, "Depends") + DESKTOP + RELEASE
    return WORK / f"debian-{hashlib.sha256(needs.encode()).hexdigest()[:8]}"


def prepare_roots() -> None:
    """Makes a Debian with only the declared dependencies, and one that also has a desktop's menus."""
    if _roots().is_dir():
        return
    say("Making the Debian systems")
    draft = emptied(WORK / "debian-draft")
    satisfy = ("apt-get", "satisfy", "--yes", "--no-install-recommends")
    run("debootstrap", "--variant=minbase", RELEASE, draft / "minimal")
    run("chroot", draft / "minimal", *satisfy, run("dpkg-deb", "--field", PACKAGE, "Depends").strip())
    run(
        "chroot",
        draft / "minimal",
        "useradd",
        "--uid",
        USER,
        "--create-home",
        "--home-dir",
        f"/{HOME}",
        "zoe",
    )
    run("cp", "--archive", draft / "minimal", draft / "desktop")
    run("chroot", draft / "desktop", *satisfy, DESKTOP)
    draft.rename(_roots())


class Machine:
    """A Debian system whose changes are thrown away."""

    def __init__(self, name: str, kind: str, reference: Reference) -> None:
        self.root, changes, work = (emptied(SCRATCH / name / part) for part in ("root", "changes", "work"))
        layers = f"lowerdir={_roots() / kind},upperdir={changes},workdir={work}"
        run("mount", "-t", "overlay", "-o", layers, "overlay", self.root)
        run("mount", "-t", "proc", "proc", self.root / "proc")
        run("mount", "-t", "tmpfs", "tmpfs", self.root / "dev" / "shm")
        self.documents = place(reference.files, self.root / DOCUMENTS)
        run("chown", "--recursive", USER, self.documents)

    def as_user(self, *command: str) -> list[str | Path]:
        return [
            *("chroot", f"--userspec={USER}:{USER}", self.root, "env", "-i", f"--chdir=/{DOCUMENTS}"),
            *(f"HOME=/{HOME}", "PATH=/usr/bin:/bin", "LANG=C.UTF-8", f"DISPLAY={DISPLAY}", *command),
        ]

    def install(self, package: Path) -> None:
        place(package, self.root / "tmp" / package.name)
        run("chroot", self.root, "dpkg", "--install", f"/tmp/{package.name}")

    def switch_off(self) -> None:
        product.wait_until_closed()
        run("umount", "--recursive", self.root)


def check(reference: Reference) -> None:
    emptied(SCRATCH)
    run("tar", "--extract", "--file", ARCHIVE, "--directory", SCRATCH)
    _check_desktop(Machine("desktop", "desktop", reference), reference)
    _check_read_only_home(Machine("minimal", "minimal", reference), reference)
    _check_stick(Machine("stick", "minimal", reference), reference)
    shutil.rmtree(SCRATCH)


def _older_package() -> tuple[Path, Path]:
    application = place(SCRATCH / "bvdesk", SCRATCH / "older" / "opt" / "bvdesk")
    retired = product.make_older(application)
    icons = REPOSITORY / "resources" / "icons"
    build_linux.pack_installer(SCRATCH / "older", OLDER_VERSION, icons, SCRATCH / "older.deb")
    return SCRATCH / "older.deb", retired


def _check_desktop(machine: Machine, reference: Reference) -> None:
    name, bvdesk, application = "linux-desktop", machine.as_user("bvdesk"), machine.root / "opt" / "bvdesk"
    older, retired = _older_package()
    machine.install(older)
    expect(OLDER_VERSION in run(*bvdesk, "--version"), f"{name}: an older release installs")
    kept = place(reference.files / SAVED_WORK, application / SAVED_WORK)
    machine.install(PACKAGE)
    expect(VERSION in run(*bvdesk, "--version") and not (application / retired).exists(), f"{name}: upgrades")
    product.check_licences(name, application)
    notice = machine.root / "usr" / "share" / "doc" / "bvdesk" / "copyright"
    expect(
        notice.is_file() and b"/opt/bvdesk/licences" in notice.read_bytes(), f"{name}: has a copyright file"
    )

    entry = "/usr/share/applications/bvdesk.desktop"
    expect(not run(*machine.as_user("desktop-file-validate", entry)), f"{name}: the menu entry is valid")
    with window(machine.as_user("gio", "launch", entry), f"{name}-menu"):
        check_places(name)
    with window(machine.as_user("gio", "open", SAVED_WORK), f"{name}-double-click", "marks"):
        pass
    product.check_tree_lesson(name, bvdesk, reference)
    product.check_diagnosis(name, bvdesk, reference)
    product.check_predict(name, bvdesk, machine.documents, reference)
    reference.teaching.check(name, bvdesk, machine.documents)
    product.check_first_lessons(name, bvdesk, machine.root / HOME)
    product.check_table(name, bvdesk, machine.documents, reference)

    run("chroot", machine.root, "dpkg", "--purge", "bvdesk")
    left = [*application.rglob("*"), *(machine.root / "usr").rglob("*bvdesk*")]
    expect(left == [kept], f"{name}: uninstalling leaves only the user's file")
    machine.switch_off()


def _check_read_only_home(machine: Machine, reference: Reference) -> None:
    name, bvdesk = "linux-minimal-read-only-home", machine.as_user("bvdesk")
    machine.install(PACKAGE)
    run("mount", "--bind", "--read-only", machine.root / HOME, machine.root / HOME)
    with window([*bvdesk, LESSON], name):
        check_slide(name)
    product.check_tree_lesson(name, bvdesk, reference)
    product.check_table(name, bvdesk, machine.documents, reference)
    machine.switch_off()


def _check_stick(machine: Machine, reference: Reference) -> None:
    """exFAT has no links, owners or letter case. Read-only, it stands for a share too."""
    name, image, stick = "linux-portable", SCRATCH / "stick.img", emptied(machine.root / "media" / "clé USB")
    run("truncate", "--size=2G", image)
    run("mkfs.exfat", image)
    run("mount", "-t", "exfat-fuse", "-o", "loop", image, stick)
    run(
        "tar",
        "--extract",
        "--no-same-owner",
        "--no-same-permissions",
        "--file",
        ARCHIVE,
        "--directory",
        stick,
    )
    run("mount", "-o", "remount,bind,ro", stick)
    product.check_licences(name, stick / "bvdesk")
    bvdesk = machine.as_user("sh", "/media/clé USB/bvdesk/bvdesk")
    with window(bvdesk, name):
        pass
    product.check_tree_lesson(name, bvdesk, reference)
    product.check_table(name, bvdesk, machine.documents, reference)
    machine.switch_off()
