"""The Python functions in a real Jupyter kernel."""

import os
from base64 import b64decode

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

import bvdesk

pytestmark = pytest.mark.slow

START = """
import bvdesk
result = bvdesk.from_predictions([[1.0, 4.0], [3.0, 6.0]], [0.5, 5.0])
"""


def test_a_fresh_kernel_shows_a_plot_and_stays_free_while_the_window_is_open(tmp_path):
    folders = dict.fromkeys(("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"), str(tmp_path))
    manager, client = start_new_kernel(env=os.environ | folders)

    def shown(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=180)["content"]
        assert reply["status"] == "ok", reply
        return [message["content"]["data"] for message in messages if "data" in message["content"]]

    windows = []
    try:
        (picture,) = shown(START + "result.plot()")
        assert b64decode(picture["image/png"]).startswith(b"\x89PNG")
        assert shown("result.show()") == []
        windows = psutil.Process(manager.provisioner.pid).children()
        (window,) = (one for one in windows if "bvdesk.cli.showing" in one.cmdline())
        assert bvdesk.load(window.cmdline()[-1]).cases()["error"].tolist() == [3.25, 1.0]
        assert shown("1 + 1") == [{"text/plain": "2"}] and window.status() != psutil.STATUS_ZOMBIE
    finally:
        for window in windows:
            window.kill()
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.skipif(not psutil.LINUX, reason="other systems always have a display")
def test_showing_without_a_display_says_so(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(bvdesk.InputError, match="no display"):
        bvdesk.from_predictions([[1.0, 4.0], [3.0, 6.0]], [0.5, 5.0]).show()
