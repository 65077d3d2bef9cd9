import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

import bvdesk
from bvdesk.cli import main
from bvdesk.learners.catalogue import LEARNERS
from bvdesk.problems.catalogue import PROBLEMS
from tests.engine.estimators import faulty
from tests.engine.running import INPUTS, experiment, sweep

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def written(tmp_path):
    def write(data, name="experiment.toml"):
        (tmp_path / name).write_text(tomli_w.dumps(data), "utf-8")
        return str(tmp_path / name)

    return write


def python(*words, **environment):
    env = os.environ | environment
    return subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, cwd=ROOT, env=env, timeout=120
    )


def test_run_prints_the_table_and_writes_each_file(written, tmp_path, capsys):
    path = written(experiment("sine", "knn", sweep=sweep("k", 1, 3)))
    outputs = [tmp_path / f"out{ending}" for ending in (".csv", ".svg", ".bvdesk")]
    assert main(["run", path, *(f"--out={output}" for output in outputs)]) == 0
    printed = capsys.readouterr()
    assert (printed.out.strip(), printed.err) == (repr(bvdesk.load(outputs[2])).strip(), "")
    assert all(output.stat().st_size for output in outputs)
    assert main(["run", str(outputs[2]), "--json", "--learning-sets", "8", "--workers", "3"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    expected = bvdesk.run(path, learning_sets=8).to_dict()["rows"]
    assert [row["terms"] for row in rows] == [row["terms"] for row in expected]


def test_a_tables_path_is_relative_to_the_experiment_and_a_bare_table_runs_too(written, tmp_path, capsys):
    table = shutil.copy(INPUTS / "clean.csv", tmp_path / "données.csv")
    tables = []
    for path in (written(experiment({"kind": "table", "path": table.name}, "knn")), str(table)):
        assert main(["run", path, "--json", "--learning-sets", "2"]) == 0
        tables.append(json.loads(capsys.readouterr().out)["table"])
    assert tables[0] == tables[1] is not None


def test_a_terminal_gets_a_progress_bar_on_standard_error(written, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("bvdesk.engine.progress.LONG_SECONDS", 0)
    assert main(["run", written(experiment("sine", "knn")), "--json"]) == 0
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert json.loads(printed.out)["rows"]


@pytest.mark.parametrize(
    ("what", "ids"), [("problems", set(PROBLEMS)), ("learners", set(LEARNERS)), ("lessons", {"tradeoff"})]
)
def test_list_names_everything_in_text_and_in_json(what, ids, capsys):
    assert main(["list", what, "--json"]) == 0
    assert {entry["id"] for entry in json.loads(capsys.readouterr().out)} >= ids
    assert main(["list", what]) == 0
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines()} >= ids


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run"], "required: FILE|LESSON"),
        (["list", "trees"], "invalid choice"),
        (["run", "tradeof"], 'Did you mean "tradeoff"'),
        (["run", "absent.toml"], "Cannot read absent.toml"),
        (["run", "x" * 300 + ".toml"], "Cannot read"),
        (["run", "broken.toml"], "not valid TOML"),
        (["run", "broken.bvdesk"], "damaged"),
        (["run", "wrong.toml"], "learners[1].k: must be a whole number"),
        (["run", "foreign.toml"], "--allow-import"),
        (["run", "good.toml", "--workers", "0"], "workers: must be"),
        (["run", "good.toml", "--workers", "many"], "--workers"),
        (["run", "good.toml", "--out", "out.doc"], "Cannot tell the format"),
        (["run", "good.toml", "--out", "absent/out.csv"], "there is no folder"),
        (["run", "good.toml", "--out", "x" * 300 + "/out.csv"], "there is no folder"),
        (["run", "good.toml", "--out", "folder.csv"], "is a folder"),
        (["run", "good.toml", "--view", "fit"], 'Did you mean "fits"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gives_status_2_and_one_plain_line(words, message, written, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, learner in (("good", "knn"), ("wrong", {"kind": "knn", "k": "a\nb"}), ("foreign", faulty())):
        written(experiment("sine", learner), f"{name}.toml")
    for name in ("broken.toml", "broken.bvdesk"):
        Path(name).write_text("[problem")
    Path("folder.csv").mkdir()
    assert main(words) == 2
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert (printed.out, line[:8]) == ("", "bvdesk: ")
    assert message in line


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, MemoryError])
def test_a_run_that_cannot_end_gives_status_1_and_one_line(interruption, capsys, monkeypatch):
    def interrupt(*_, **__):
        raise interruption

    monkeypatch.setattr("bvdesk.cli.running.drive", interrupt)
    assert main(["run", "tradeoff"]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.slow
def test_worker_processes_leave_the_json_clean_and_exit_in_silence(written):
    path = written(experiment("sine", faulty(fault="chatter", below=0.15), learning_sets=10))
    done = python("-m", "bvdesk", "run", path, "--json", "--allow-import", "--workers", "1")
    assert (done.returncode, json.loads(done.stdout)["rows"][0]["failed"]) == (0, 0)
    assert set(done.stderr.split()) == {"fitting"}


@pytest.mark.slow
def test_leaving_a_stream_unfinished_exits_in_silence():
    data = experiment("sine", faulty(below=0), "knn", learning_sets=10**6)
    done = python("-c", f"import bvdesk\nsteps = bvdesk.stream({data}, 2, allow_import=True)\nnext(steps)")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_opening_example_loads_no_heavy_library_and_suits_a_plain_console():
    heavy = {"PySide6", "pyqtgraph", "sklearn", "scipy", "numba", "pandas", "matplotlib"}
    script = "import sys, bvdesk.cli\nbvdesk.cli.main(['run', 'tradeoff', '--learning-sets', '4'])\n"
    done = python("-c", f"{script}print(sorted({heavy} & set(sys.modules)))", PYTHONIOENCODING="ascii")
    assert (done.stdout.splitlines()[-1], done.stderr) == ("[]", "")
    assert "variance" in done.stdout


def test_a_reader_that_leaves_early_causes_no_complaint():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "bvdesk", "list", "problems"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, cwd=ROOT, timeout=120)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")
