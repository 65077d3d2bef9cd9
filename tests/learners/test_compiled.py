"""Each test installs a copy of `compiled.py` with one tiny kernel, and starts it several times."""

import importlib
import inspect
import os
import shutil
import sys
from pathlib import Path

import numba
import platformdirs
import pytest
from numba.core.codegen import JITCPUCodegen

from bvdesk.learners import compiled, compiling
from bvdesk.learners.catalogue import LEARNERS

KERNELS = """
from installed.compiled import kernel
from installed.steps import constant

@kernel
def answer(x):
    return x + constant()
"""
STEPS = """
from installed.compiled import step

@step
def constant():
    return {}
"""


class Install:
    def __init__(self, root):
        self.root, self.folder, self.home = root, root / "installed", root / "home"
        self.folder.mkdir()
        shutil.copy(compiled.__file__, self.folder)
        (self.folder / "kernels.py").write_text(KERNELS)
        self.write_step(1)

    def write_step(self, constant):
        (self.folder / "steps.py").write_text(STEPS.format(constant))
        os.utime(self.folder / "steps.py", (1e9, 1e9))  # installers may keep a file's time

    def start(self, argument=0):
        """The kernel's answer, and whether it was compiled or loaded."""
        answer = importlib.import_module("installed.kernels").answer
        value = answer(argument)
        for name in [name for name in sys.modules if name.partition(".")[0] == "installed"]:
            del sys.modules[name]
        return value, "loaded" if answer.stats.cache_hits else "compiled"

    def cached_files(self):
        return sorted(self.root.rglob("*.nb[ci]"))


@pytest.fixture
def install(monkeypatch, tmp_path):
    install = Install(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: install.home)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return install


def test_a_kernel_is_compiled_once_for_each_type_of_argument(install):
    assert [install.start(0), install.start(0.5)] == [(1, "compiled"), (1.5, "compiled")]
    assert [install.start(0), install.start(0.5)] == [(1, "loaded"), (1.5, "loaded")]


def test_a_change_to_a_step_in_another_file_reaches_the_kernel(install):
    install.start()
    install.write_step(2)
    assert install.start() == (2, "compiled")


@pytest.mark.parametrize(
    "statement",
    [
        "from installed.middle import VALUE",
        "from .middle import VALUE",
        "from installed import middle; VALUE = middle.VALUE",
        "import installed.middle as middle; VALUE = middle.VALUE",
    ],
)
def test_a_change_to_a_constant_reaches_the_kernel_through_any_chain_of_imports(install, statement):
    (install.folder / "steps.py").write_text(statement + STEPS.format("VALUE"))
    (install.folder / "middle.py").write_text("from installed.far import VALUE")
    (install.folder / "far").mkdir()
    for value in (1, 2):
        (install.folder / "far" / "__init__.py").write_text(f"VALUE = {value}")
        assert install.start() == (value, "compiled")


def test_a_file_that_the_kernel_does_not_import_may_change(install):
    install.start()
    (install.folder / "learner.py").write_text("from installed.kernels import answer")
    assert install.start() == (1, "loaded")


def test_no_kernel_depends_on_the_catalogue_or_on_a_learners_declaration():
    folder = Path(compiled.__file__).parent
    kernel_files = [file for file in folder.rglob("*.py") if "\n@kernel\n" in file.read_text("utf-8")]
    sources = {source for file in kernel_files for source in compiled._sources_of(file)}
    assert folder / "trees" / "splitting" / "rule.py" in sources
    assert not sources & {folder / "catalogue.py", *(Path(inspect.getfile(one)) for one in LEARNERS.values())}


def test_another_release_compiles_its_own_kernels(install, monkeypatch):
    install.start()
    monkeypatch.setattr("bvdesk.version.VERSION", "99.0")
    assert install.start() == (1, "compiled")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: b"garbage" * 100,
        lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
    ],
    ids=["empty", "truncated", "garbage", "one bit"],
)
def test_a_damaged_cache_is_replaced(install, damage):
    install.start()
    for path in install.cached_files():
        path.write_bytes(damage(path.read_bytes()))
    assert [install.start(), install.start()] == [(1, "compiled"), (1, "loaded")]


def test_the_oldest_kernels_make_way(install):
    install.start()
    folder = install.cached_files()[0].parent
    for number in range(300):
        (folder / f"{number}.nbc").touch()
        os.utime(folder / f"{number}.nbc", (1e9, 1e9))
    install.start(0.5)
    assert len(install.cached_files()) <= 100
    assert [install.start(0), install.start(0.5)] == [(1, "loaded"), (1.5, "loaded")]


@pytest.mark.parametrize(("lacking", "start"), [("", "loaded"), ("+avx2", "compiled")])
def test_shipped_kernels_serve_any_processor_with_the_baselines_features(
    install, monkeypatch, lacking, start
):
    def pretend(processor, features):
        monkeypatch.setattr(JITCPUCodegen, "magic_tuple", lambda _: ("system", processor, features))

    pretend(compiled.BASELINE_CPU, compiled.BASELINE_FEATURES)
    install.start()
    install.home.rename(install.folder / "precompiled")
    pretend("another", "+sse2," + compiled.BASELINE_FEATURES.replace(lacking, ""))
    assert install.start() == (1, start)


def test_a_kernels_file_does_not_name_the_folder_that_it_was_built_in(install):
    install.start()
    (path,) = install.cached_files()
    assert os.fsencode(install.folder) not in path.read_bytes()


def test_kernels_go_where_the_user_says(install, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(install.root / "chosen"))
    install.start()
    assert {path.relative_to(install.root).parts[0] for path in install.cached_files()} == {"chosen"}


@pytest.mark.parametrize(("is_home_writable", "second_start"), [(True, "loaded"), (False, "compiled")])
def test_a_read_only_install_keeps_kernels_in_the_home_if_it_can(
    install, monkeypatch, is_home_writable, second_start
):
    (install.folder / "__pycache__").touch()  # nothing can be made below a file, even by root
    if not is_home_writable:
        install.home.touch()
    monkeypatch.setattr(os, "access", lambda *_, **__: True)  # as on Windows
    assert [install.start(), install.start()] == [(1, "compiled"), (1, second_start)]
    assert all(path.is_relative_to(install.home) for path in install.cached_files())


def test_a_kernel_is_listed_only_while_it_is_compiled(install, monkeypatch):
    listed = []
    names = type("Names", (set,), {"add": lambda own, name: (listed.append(name), set.add(own, name))})()
    monkeypatch.setattr(compiling, "being_compiled", names)
    assert [install.start()[1] for _ in range(2)] == ["compiled", "loaded"]
    assert (listed, names) == (["answer"], set())
