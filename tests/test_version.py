"""What must give equal digits is told by the code itself, not by the release number."""

import json
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import bvdesk
from bvdesk.cli import main
from tests.cli.test_no_lost_work import replace_description, written
from tests.engine.running import experiment

PACKAGE = Path(bvdesk.__file__).parent


def test_the_digest_follows_the_code_that_computes_and_nothing_else(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "bvdesk", ignore=shutil.ignore_patterns("__pycache__"))

    def digest():
        code = "import runpy, sys; print(runpy.run_path(sys.argv[1])['code_digest']())"
        return subprocess.check_output([sys.executable, "-Sc", code, copy / "version.py"], text=True).strip()

    engine = copy / "engine" / "task.py"
    engine.write_text(engine.read_text("utf-8"), "utf-8", newline="\r\n")
    (copy / "gui" / "window.py").write_text("")
    assert digest() == bvdesk.version.code_digest()
    engine.write_text(engine.read_text("utf-8") + "pass\n", "utf-8")
    assert digest() != bvdesk.version.code_digest()


@pytest.mark.parametrize("is_same_build", [True, False])
def test_a_broken_off_run_is_taken_over_only_from_the_same_build(tmp_path, capsys, is_same_build):
    data, out = experiment("sine", "mean", learning_sets=8), tmp_path / "x.bvdesk"
    bvdesk.run(data, 1, learning_sets=4).save(out)
    description = json.loads(zipfile.ZipFile(out).read("work.json"))
    description["experiment"]["learning_sets"] = 8
    replace_description(out, description | ({} if is_same_build else {"build": "other"}))
    assert main(["run", written(tmp_path / "e.toml", data), f"--out={out}"]) == 0
    assert ("Going on from" in capsys.readouterr().err) == is_same_build


def test_a_worker_with_other_code_is_refused_whenever_it_joins(monkeypatch):
    class OtherCode(ThreadPoolExecutor):
        def submit(self, *call):
            with monkeypatch.context() as patch:
                patch.setattr("bvdesk.engine.workers.remote.code_digest", lambda: "other")
                future = super().submit(*call)
                future.exception()
            return future

    with OtherCode(1) as executor, pytest.raises(bvdesk.InputError, match="another build"):
        bvdesk.run(experiment("sine", "mean"), executor=executor)


def test_the_changelog_starts_with_this_release():
    changelog = (PACKAGE.parent / "CHANGELOG.md").read_text("utf-8")
    assert changelog.split("\n## ")[1].startswith(f"{bvdesk.__version__}\n")
