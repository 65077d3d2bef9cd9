import errno
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import bvdesk
from bvdesk.errors import InputError
from bvdesk.files import read_bytes, write_bytes
from tests.engine.running import experiment

resource = pytest.importorskip("resource", reason="these tests need POSIX limits and permissions")
NOBODY = 65534


@contextmanager
def room_for(size):
    """Writing beyond this size fails, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def without_privileges():
    """Permissions do not bind root."""
    is_root = os.geteuid() == 0
    if is_root:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["work.bvdesk", "work.json"])
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, name):
    result, path = bvdesk.run(experiment("sine", "knn")), tmp_path / name
    path.write_bytes(b"old")
    with pytest.raises(InputError, match="Cannot write"), room_for(500):
        result.save(path)
    assert [(one, one.read_bytes()) for one in tmp_path.iterdir()] == [(path, b"old")]


def test_a_disk_that_fails_only_on_flushing_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "work").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write_bytes(tmp_path / "work", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_a_read_only_folder_or_file_is_left_alone(folder_mode, file_mode):
    with tempfile.TemporaryDirectory() as folder:  # other users cannot reach pytest's
        path = Path(folder, "work")
        path.write_bytes(b"old")
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        with without_privileges(), pytest.raises(InputError, match=r"Permission denied|read-only"):
            write_bytes(path, b"new")
        assert [one.read_bytes() for one in path.parent.iterdir()] == [b"old"]


def test_writing_keeps_a_link_and_the_files_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_bytes(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_pipe_or_a_file_over_the_limit_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "large").write_bytes(bytes(11))
    for name, message in (("pipe", "not a file"), ("large", "larger than the limit")):
        with pytest.raises(InputError, match=message):
            read_bytes(tmp_path / name, limit=10)


def failing_with(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize("call", ["chmod", "fsync", "link"])
@pytest.mark.parametrize("code", ["ENOTSUP", "ENOSYS", "EINVAL", "EPERM", "EACCES"])
def test_a_share_that_lacks_a_call_is_saved_to_all_the_same(tmp_path, monkeypatch, call, code):
    (tmp_path / "work").write_bytes(b"old")
    monkeypatch.setattr(os, call, failing_with(getattr(errno, code)))
    write_bytes(tmp_path / "work", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.parametrize("code", ["EIO", "EDQUOT", "ESTALE"])
def test_a_share_that_may_have_lost_the_data_leaves_the_old_file_whole(tmp_path, monkeypatch, code):
    (tmp_path / "work").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", failing_with(getattr(errno, code)))
    with pytest.raises(InputError, match="Cannot write"):
        write_bytes(tmp_path / "work", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
