"""start.py, the declared versions and the Debian package. No test here installs anything."""

import importlib.util
import platform
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture
def start(monkeypatch, tmp_path):
    """A copy of start.py in an empty clone. What it would run in .venv is listed in `commands`."""
    for name in ("start.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(REPOSITORY / name, tmp_path)
    specification = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    module.commands = []

    def call(command, **_):
        if command[1:3] == ["-m", "venv"]:  # with a stand-in for pip, which takes seconds to install
            venv.create(module.VENV, clear="--clear" in command, symlinks=sys.platform != "win32")
            (next(module.VENV.rglob("site-packages")) / "pip.py").touch()
            (module.TOOLS / "pip").touch()
        else:
            module.commands.append(command)
        return 0

    monkeypatch.setattr(subprocess, "call", call)
    pretend(monkeypatch, module)
    return module


def pretend(monkeypatch, start, system="linux", version="2.34", machine="x86_64", python=(3, 12), bits=64):
    facts = {"platform": system, "version_info": (*python, 0), "maxsize": 2 ** (bits - 1) - 1}
    monkeypatch.setattr(start, "sys", SimpleNamespace(**vars(sys) | facts))
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" if version else "", version))
    monkeypatch.setattr(platform, "mac_ver", lambda: (version, ("", "", ""), machine))


def installs(start):
    """Starts it, and tells whether pip ran."""
    start.commands.clear()
    start.main(["list"])
    return any("pip" in command for command in start.commands)


@pytest.mark.parametrize(
    ("machine", "need", "ways_out"),
    [
        ({"python": (3, 15)}, "Python 3.11 to 3.14", {"an installer", "pip install"}),
        ({"python": (3, 10)}, "Python 3.11 to 3.14", {"an installer"}),
        ({"version": "2.31"}, "glibc 2.34", {"an installer", "pip install"}),
        ({"version": "2.17"}, "glibc 2.34", set()),
        ({"version": ""}, "glibc 2.34", set()),
        ({"version": "2.36", "machine": "aarch64"}, "glibc 2.39", set()),
        ({"machine": "armv7l"}, "64-bit", set()),
        ({"system": "win32", "machine": "AMD64", "bits": 32}, "64-bit", {"an installer"}),
        ({"system": "darwin", "version": "13.6.1", "machine": "arm64"}, "macOS 14", {"pip install"}),
        ({"system": "darwin", "version": "11.7", "machine": "arm64"}, "macOS 14", set()),
        ({"system": "darwin", "version": "15.1"}, "Apple Silicon", {"pip install"}),
    ],
)
def test_a_machine_that_the_pins_do_not_suit_is_told_before_anything_is_made(
    start, monkeypatch, machine, need, ways_out
):
    pretend(monkeypatch, start, **machine)
    with pytest.raises(SystemExit, match=need) as refusal:
        start.main(["list"])
    assert {way for way in ("an installer", "pip install") if way in str(refusal.value)} == ways_out
    assert not start.commands
    assert not start.VENV.exists()


@pytest.mark.parametrize(
    "machine",
    [
        {"python": (3, 14)},
        {"version": "2.39", "machine": "aarch64"},
        {"system": "darwin", "version": "14.0", "machine": "arm64"},
        {"system": "win32", "version": "", "machine": "AMD64", "python": (3, 11)},
    ],
)
def test_a_machine_that_the_pins_suit_installs_them_once(start, monkeypatch, machine):
    pretend(monkeypatch, start, **machine)
    assert [installs(start), installs(start)] == [True, False]


def another_python(start):
    start.sys.version = "3.11.0 (another build)"


def lost_python(start):
    for python in start.TOOLS.glob("python*"):
        python.unlink()


def lost_pip(start):
    next(start.VENV.rglob("pip.py")).unlink()


def moved(start):
    settings = start.VENV / "pyvenv.cfg"
    settings.write_text(settings.read_text("utf-8").replace(str(start.VENV), "elsewhere"), "utf-8")


@pytest.mark.parametrize("mishap", [another_python, lost_python, lost_pip, moved])
def test_a_venv_that_this_python_cannot_use_is_rebuilt(start, mishap):
    installs(start)
    (start.VENV / "stale").touch()
    mishap(start)
    assert installs(start)
    assert not (start.VENV / "stale").exists()


@pytest.mark.parametrize("kind", ["folder", "file", "link"])
def test_what_is_not_our_venv_is_never_deleted(start, tmp_path, kind):
    kept = {"folder": start.VENV / ".notes", "file": start.VENV, "link": tmp_path / "other" / "pyvenv.cfg"}[
        kind
    ]
    kept.parent.mkdir(exist_ok=True)
    kept.write_text("mine")
    if kind == "link":
        start.VENV.symlink_to(kept.parent)
    with pytest.raises(SystemExit, match=r"\.venv is"):
        start.main(["list"])
    assert kept.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "version"), [("chardet", "7.1.0"), ("threadpoolctl", "3.6.0"), ("numba", "0.69.0")]
)
def test_a_release_that_the_code_cannot_rely_on_is_not_allowed(name, version):
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    allowed = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    assert version not in allowed[name]


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="dpkg-deb is not installed")
def test_the_debian_package_has_a_copyright_file_that_points_to_the_licences(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(REPOSITORY / "packaging")
    root, package = tmp_path / "root", tmp_path / "tiny.deb"
    (root / "opt" / "bvdesk").mkdir(parents=True)
    build_linux = importlib.import_module("build_linux")
    build_linux.pack_installer(root, "0.0.1", REPOSITORY / "resources" / "icons", package)
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path / "unpacked"], check=True)
    notice = tmp_path / "unpacked" / "usr" / "share" / "doc" / "bvdesk" / "copyright"
    assert "/opt/bvdesk/licences" in notice.read_text("utf-8")
    assert notice.stat().st_mode & 0o777 == 0o644


@pytest.mark.skipif(
    not Path("/usr/share/common-licenses").exists(), reason="the installers are built on Debian"
)
def test_the_lgpl_parts_come_with_their_licences_and_the_source_of_their_own_release(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(REPOSITORY / "packaging")
    (wheel := tmp_path / "pyside6_essentials-6.9.3.dist-info").mkdir()
    (wheel / "METADATA").write_text("Name: PySide6_Essentials\nVersion: 6.9.3\n")
    importlib.import_module("licences").gather(tmp_path / "licences", tmp_path, tmp_path)
    notice = (tmp_path / "licences" / "README.txt").read_text("utf-8")
    for words in (
        "/6.9/6.9.3/single/qt-everywhere-src-6.9.3",
        "pyside-setup-everywhere-src-6.9.3",
        "three years",
    ):
        assert words in notice
    assert {text.stem for text in tmp_path.glob("licences/*/*.txt")} == {"LGPL-2.1", "LGPL-3", "GPL-3", "OFL"}


@pytest.mark.skipif(not shutil.which("makensis"), reason="NSIS is not installed")
def test_a_silent_setup_waits_at_no_dialog(tmp_path):
    (tmp_path / "removals.nsh").touch()
    given = [
        f"-DAPPLICATION={tmp_path}",
        f"-DREMOVALS={tmp_path}/removals.nsh",
        "-DVERSION=1.0.0",
        "-DSETUP=s",
    ]
    script = REPOSITORY / "packaging" / "windows" / "setup.nsi"
    lines = subprocess.check_output(["makensis", "-PPO", *given, script], text=True).splitlines()
    dialogs = [line for line in lines if line.strip().startswith("MessageBox")]
    assert dialogs and all("/SD" in line for line in dialogs)
