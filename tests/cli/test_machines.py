"""Stop stops, memory is bounded, and other people's terminals, folders and file names do no harm."""

import gc
import os
import platform
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import psutil
import pytest
import tomli_w

import bvdesk
from bvdesk.cancellation import Cancelled, cancelled_by
from bvdesk.cli import main
from bvdesk.engine.driver import drive, finish, worker_count
from bvdesk.engine.run import Run
from bvdesk.engine.totals import ResultCache
from bvdesk.engine.workers import processes
from tests.engine.estimators import faulty
from tests.engine.running import digits, experiment, plan_of, sweep

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals or file names")


def eventually(condition):
    patience = time.monotonic() + 30
    while not condition() and time.monotonic() < patience:
        time.sleep(0.02)
    return condition()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def workers():
    return [
        child
        for child in psutil.Process().children()
        if is_alive(child) and "popen_loky" in " ".join(child.cmdline())
    ]


@pytest.mark.parametrize(
    "learner", [{"kind": "polynomial", "degree": 4}, {"kind": "mlp", "neurons": 300, "layers": 2}], ids=str
)
def test_a_fit_that_cannot_be_interrupted_runs_where_stop_can_end_it(learner):
    processes.close()
    run, stop = Run(plan_of(experiment("friedman1", learner, learning_size=30_000))), Event()
    patience, busy = time.monotonic() + 20, []
    with pytest.raises(Cancelled), cancelled_by(stop):
        for _ in drive(run, workers=1):
            busy = [worker for worker in workers() if worker.memory_info().rss > 100e6]
            if busy or time.monotonic() > patience:
                stop.set()
    assert busy and eventually(lambda: not any(map(is_alive, busy)))


def test_a_fit_in_a_process_has_the_digits_of_one_on_a_thread(monkeypatch):
    data = experiment("friedman1", "polynomial", "tree", sweep=sweep("ln_lambda", -2, 0))
    on_threads = digits(bvdesk.run(data, 1))
    monkeypatch.setattr("bvdesk.engine.plan.LONGEST_STEP_SECONDS", 0)
    assert digits(bvdesk.run(data, 1)) == on_threads


def test_no_more_fits_run_at_once_than_the_memory_holds(monkeypatch):
    class Counting(ThreadPoolExecutor):
        most, futures = 0, ()

        def submit(self, *arguments):
            self.futures = [*(one for one in self.futures if not one.done()), super().submit(*arguments)]
            self.most = max(self.most, len(self.futures))
            return self.futures[-1]

    # Each fit takes about 17 MB, and a run may use half of the memory.
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=120e6))
    data = experiment("friedman1", "tree", learning_size=20_000, learning_sets=12)
    with Counting(16) as executor:
        finish(Run(plan_of(data)), 16, executor)
    assert 2 <= executor.most <= 3


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        ({"kind": "friedman1_table", "rows": 30_000}, {}),
        ({"kind": "friedman1", "inputs": 200}, {"test_size": 2000}),
    ],
    ids=["tables", "test cases"],
)
def test_the_cache_holds_no_more_than_it_may_whatever_its_results_keep_alive(problem, settings):
    def run(seed):
        one = Run(
            plan_of(experiment(problem, "mean", seed=seed, learning_size=5, learning_sets=2, **settings))
        )
        finish(one, 1)
        return one.totals

    cache = ResultCache(limit=8_000_000)
    run(0)
    tracemalloc.start()
    for seed in range(12):
        cache.keep(run(seed))
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < cache.limit + 4_000_000  # the newest run's own inputs do not count


@pytest.mark.parametrize("ending", [".csv", ".json", ".md"])
def test_pointwise_data_is_streamed(tmp_path, ending):
    def peak(values):
        data = experiment("sine", "linear", test_size=400, sweep=sweep("ln_lambda", *range(values)))
        result = bvdesk.run(data)
        repr(result)
        tracemalloc.start()
        result.save(tmp_path / f"cases{ending}", pointwise=True)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(12) < 1.5 * peak(4)


def python(*words, cwd=ROOT, **environment):
    env = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    return subprocess.run([sys.executable, *words], capture_output=True, cwd=cwd, env=env, timeout=120)


def test_a_blas_that_is_loaded_after_a_run_has_begun_gets_one_thread_too():
    script = """
from threadpoolctl import threadpool_info
from bvdesk.engine.workers.blas import single_threaded_blas
def threads(): return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
import numpy
before = threads()
with single_threaded_blas():
    import scipy.linalg
    with single_threaded_blas():
        assert threads() == {1}
assert threads() == before
"""
    assert python("-c", script, OPENBLAS_NUM_THREADS="2").stderr == b""


FAULTS_AFTER = """
import resource, sys
{}
import numpy
faults = []
for _ in range(8):
    len([numpy.ones(200_000) for _ in range(12)])
    faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt)
print((faults[-1] - faults[2]) // 5)
"""
AS_PROGRAM = "from bvdesk.cli import main; sys.argv[1:] = ['no-such-command', '--no']; main()"
AS_LIBRARY = f"import bvdesk; bvdesk.run({experiment('sine', 'linear', learning_sets=2)}, workers=1)"


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators have other habits")
@pytest.mark.parametrize("use", [AS_PROGRAM, AS_LIBRARY], ids=["program", "library"])
def test_freed_arrays_are_kept_for_reuse_only_in_our_own_program(monkeypatch, use):
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)  # Dask sets it
    faults = int(python("-c", FAULTS_AFTER.format(use)).stdout)
    assert (faults < 1000) == (use == AS_PROGRAM)  # else about 4,000


def test_apples_blas_is_told_to_use_one_thread_before_it_is_loaded():
    name = "VECLIB_MAXIMUM_THREADS"
    script = f"import os, sys; {AS_PROGRAM}; print('numpy' in sys.modules, os.getenv({name!r}))"
    assert python("-c", script).stdout.split() == [b"False", b"1"]
    assert processes.call(partial(os.getenv, name)) == "1"


CONTAINERS = {
    "version 2": ("0::/", {"cpu.max": "50000 100000", "memory.max": "100000000"}),
    "a job's step": (
        "0::/job/step",
        {"job/cpu.max": "100000 100000", "job/memory.max": "100000000", "job/step/memory.max": "max"},
    ),
    "version 1": (
        "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n0::/",
        {
            "cpu/cpu.cfs_quota_us": "100000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "100000000",
        },
    ),
    "no limit": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_containers_limits_decide_the_workers_and_what_is_too_large(monkeypatch, container):
    memberships, limits = CONTAINERS[container]
    files = {Path("/sys/fs/cgroup", name): f"{text}\n" for name, text in limits.items()}
    files[Path("/proc/self/cgroup")], read = f"{memberships}\n", Path.read_text

    def read_in_container(path, *arguments, **options):
        if path not in files and path.is_relative_to("/sys/fs/cgroup"):
            raise FileNotFoundError(path)
        return files.get(path) or read(path, *arguments, **options)

    monkeypatch.setattr(Path, "read_text", read_in_container)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: range(8), raising=False)
    large = experiment("friedman1", "tree", learning_size=200_000)
    if container == "no limit":
        assert worker_count(None) == 8 and plan_of(large)
    else:
        assert worker_count(None) == 1
        with pytest.raises(bvdesk.InputError, match="GB of memory"):
            plan_of(large)


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_their_parent_even_while_they_hold_the_gil(tmp_path, name):
    script = f"""
from functools import partial
from bvdesk.engine.workers import processes
processes.call(partial(exec, "open({str(tmp_path / "busy")!r}, 'w').close(); sum(range(10**12))"))
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.DEVNULL) as parent:
        assert eventually((tmp_path / "busy").exists)
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(getattr(signal, name))
    try:
        assert eventually(lambda: not any(map(is_alive, children)))
    finally:
        for child in filter(is_alive, children):
            child.kill()


def test_a_worker_that_died_while_idle_costs_no_fit():
    data = experiment("sine", faulty(below=0), learning_sets=2)
    expected = digits(bvdesk.run(data, 1, allow_import=True))
    for worker in (idle := workers()):
        worker.kill()
    assert idle and digits(bvdesk.run(data, 1, allow_import=True)) == expected


def test_no_stray_module_beside_the_data_runs(tmp_path):
    for name in ("random", "typing", "loky", "multiprocessing", "sklearn"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    (tmp_path / "e.toml").write_text(tomli_w.dumps(experiment("sine", "svm", learning_sets=2)))
    done = python("-m", "bvdesk", "run", "e.toml", "--workers", "1", cwd=tmp_path)
    assert (done.returncode, done.stderr, (tmp_path / "ran").exists()) == (0, b"", False)


@pytest.mark.parametrize(("encoding", "margin"), [("cp1252", "±"), ("ascii", "+/-")])
def test_an_old_terminal_keeps_every_sign_and_its_columns(tmp_path, encoding, margin):
    data = experiment("sine", {"kind": "linear", "name": "α−β"}, sweep=sweep("ln_lambda", -30, 0), seed=3)
    data["problem"] |= {"frequency": 0.01, "noise": 1}
    (tmp_path / "e.toml").write_text(tomli_w.dumps(data), "utf-8")
    printed = python("-m", "bvdesk", "run", str(tmp_path / "e.toml"), PYTHONIOENCODING=encoding).stdout
    head, *rows = printed.decode(encoding).splitlines()[:3]
    assert "ln lambda" in head and rows[0].startswith("alpha") and f" {margin} " in rows[0]
    assert "".join(rows).count("-") - "".join(rows).count("+/-") == repr(bvdesk.run(data)).count("−") + 1 > 1
    assert len({len(line) for line in (head, *rows)}) == 1


@posix_only
def test_a_latin_1_file_name_runs_and_exports(tmp_path, capsys):
    table = tmp_path / os.fsdecode("données.csv".encode("latin-1"))
    table.write_text("x,y\n" + "".join(f"{row % 7},{row / 3}\n" for row in range(40)))
    outputs = [table.with_suffix(ending) for ending in (".bvdesk", ".html", ".xlsx", ".md", ".json", ".svg")]
    assert main(["run", str(table), "--learning-sets", "2", *(f"--out={path}" for path in outputs)]) == 0
    assert "données.csv: regression of y from 1 input," in capsys.readouterr().out
    assert main(["run", str(outputs[0]), "--learning-sets", "4"]) == 0
    assert main(["run", str(table.with_suffix(".toml"))]) == 2


def test_the_windows_threads_have_the_stack_that_compilers_need(qapp):
    from bvdesk.gui.common.background import pool

    assert pool().stackSize() >= 8 * 2**20
