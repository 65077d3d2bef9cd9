"""Remarks on an executor that returns nothing. One whose workers are all dead only waits."""

import logging
from time import monotonic

SILENT_SECONDS = 120.0


class SilenceWatch:
    """Logs a warning, once, if the progress that it is told of stays the same for long."""

    def __init__(self) -> None:
        self._progress: object = None
        self._since, self._has_warned = monotonic(), False

    def note(self, progress: object) -> None:
        if progress != self._progress:
            self._progress, self._since = progress, monotonic()
        elif monotonic() > self._since + SILENT_SECONDS and not self._has_warned:
            self._has_warned = True
            logging.getLogger("bvdesk").warning(
                f"The executor has returned nothing for {SILENT_SECONDS:g} seconds. Unless the fits are that "
                "slow, check that it still has workers."
            )
