import os
from pathlib import Path

import numba
import platformdirs
import pytest

from bvdesk.learners import compiled


@pytest.mark.parametrize("is_home_writable", [True, False])
def test_kernels_of_a_read_only_install_go_to_a_folder_that_takes_files(
    monkeypatch, tmp_path, is_home_writable
):
    blocked = tmp_path / "blocked"
    blocked.touch()  # nothing can be made below a file, even by root
    home = tmp_path / "home" if is_home_writable else blocked
    monkeypatch.setattr(compiled, "__file__", str(blocked / "compiled.py"))
    monkeypatch.setattr(os, "access", lambda *_: True)  # as on Windows
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: home)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")

    compiled._ensure_cache_folder()

    folder = Path(numba.config.CACHE_DIR)
    assert folder.parent == (home if is_home_writable else tmp_path)
    assert list(folder.iterdir()) == []
