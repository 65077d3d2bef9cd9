"""Connects the command line to a Dask cluster. Dask is an optional extra."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from math import inf
from threading import Event, Thread
from time import monotonic
from typing import Any

from bvdesk.cli.terminal import tell
from bvdesk.errors import InputError, quoted
from bvdesk.version import VERSION, code_digest

CONNECTING_SECONDS = 10.0
WATCHING_SECONDS = 1.0  # between counts of the workers
WORKERLESS_SECONDS = 60.0  # time enough for Dask to start a dead worker again
_FLAG = ("--scheduler",)


@contextmanager
def executor_for(address: str | None) -> Iterator[Executor | None]:
    """An executor on the scheduler at this address, or None for no address.

    A cluster that cannot be reached, or that fails within the block, raises an `InputError`.
    """
    if address is None:
        yield None
        return
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("must be an address such as tcp://HOST:8786.", _FLAG)
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise InputError(
            'needs Dask, which is not installed. Run: pip install "dask[distributed]"', _FLAG
        ) from None
    # Or a lost scheduler shows a traceback.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {quoted(address)}: {error}", _FLAG) from None
    with client:
        executor = client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        watch = _WorkerWatch(client, executor)
        try:
            watch.start(has_workers=_check_workers(client) > 0)
            yield executor
        except (KilledWorker, CommClosedError, CancelledError, RuntimeError) as error:
            if watch.has_given_up:  # the executor has cancelled its fits, and refuses new ones
                cause = "every worker is gone"
            elif isinstance(error, RuntimeError):
                raise
            else:
                cause = quoted(str(error) or "the connection was lost", 200)
            raise InputError(f"the cluster at {quoted(address)} failed: {cause}.", _FLAG) from None
        finally:
            watch.stop()


class _WorkerWatch:
    """Says when the last worker is gone, and cancels the fits if none comes back. Dask would only wait."""

    def __init__(self, client: Any, executor: Executor) -> None:
        self._client, self._executor = client, executor
        self._stopped = Event()
        self.has_given_up = False

    def start(self, has_workers: bool) -> None:
        Thread(target=self._watch, args=(has_workers,), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self, has_workers: bool) -> None:
        deadline = inf  # a cluster that has had no worker yet may be waiting in a queue of jobs
        with suppress(OSError, CancelledError):  # the scheduler is gone, and the fits fail by themselves
            while not self._stopped.wait(WATCHING_SECONDS) and self._client.status == "running":
                had_workers, has_workers = has_workers, bool(self._client.nthreads())
                if has_workers:
                    deadline = inf
                elif had_workers:
                    deadline = monotonic() + WORKERLESS_SECONDS
                    tell(
                        f"The cluster has no worker left. The run stops unless one joins within "
                        f"{WORKERLESS_SECONDS:g} seconds."
                    )
                elif monotonic() > deadline:
                    self.has_given_up = True
                    self._executor.shutdown(wait=False)
                    return


def _check_workers(client: Any) -> int:
    """How many there are. Refuses one with other code, which could give other digits."""

    def release() -> tuple[str, str | None]:  # nested, so that it travels whole to a worker that lacks bvdesk
        try:
            from bvdesk import version
        except ImportError:
            return "no bvdesk", None
        return f"bvdesk {version.VERSION}", getattr(version, "code_digest", lambda: None)()

    releases = client.run(release)
    if not releases:
        tell("The cluster has no worker yet. The run starts when one joins.")
    for worker, (name, digest) in releases.items():
        if digest != code_digest():
            has = f"another build of {name}" if name == f"bvdesk {VERSION}" else name
            raise InputError(
                f"the worker at {worker} has {has}. Install this very copy of bvdesk {VERSION} there.", _FLAG
            )
    return len(releases)
