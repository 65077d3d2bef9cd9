"""Connects the command line to a Dask cluster. Dask is an optional extra."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any

from bvdesk.cli.terminal import tell
from bvdesk.errors import InputError, quoted
from bvdesk.version import VERSION

CONNECTING_SECONDS = 10.0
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
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {quoted(address)}: {error}", _FLAG) from None
    with client:
        try:
            _check_workers(client)
            yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        except (KilledWorker, CommClosedError, CancelledError) as error:
            cause = quoted(str(error) or "the connection was lost", 200)
            raise InputError(f"the cluster at {quoted(address)} failed: {cause}.", _FLAG) from None


def _check_workers(client: Any) -> None:
    """Another release could give other digits."""

    def release() -> str | None:  # nested, so that it travels whole to a worker that lacks bvdesk
        try:
            from bvdesk.version import VERSION as theirs
        except ImportError:
            return None
        return theirs

    releases = client.run(release)
    if not releases:
        tell("The cluster has no worker yet. The run starts when one joins.")
    for worker, found in releases.items():
        if found != VERSION:
            has = f"bvdesk {found}" if found else "no bvdesk"
            raise InputError(f"the worker at {worker} has {has}. Install bvdesk {VERSION} there.", _FLAG)
