"""Carries what `sklearn.set_config` has set, which belongs to one thread, to whoever fits."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any


def scikit_settings() -> dict[str, Any] | None:
    """Those of the calling thread. Nobody has set any if scikit-learn is not even imported."""
    read = getattr(sys.modules.get("sklearn"), "get_config", None)
    return read() if read else None


def scikit_configured(settings: Mapping[str, Any] | None) -> AbstractContextManager[Any]:
    if settings is None:
        return nullcontext()
    from sklearn import config_context  # the learner's `load` has imported it

    context: AbstractContextManager[Any] = config_context(**settings)
    return context
