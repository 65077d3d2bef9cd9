"""Settings of the whole process, which bvdesk changes only when it is the program, and not a library."""

import os


def tune_process() -> None:
    """Call it before numpy is imported."""
    # threadpoolctl cannot limit Apple's BLAS, Accelerate, which reads this when it is loaded.
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Frees one large block, after which glibc keeps freed memory up to that size for reuse.

    Without it each run faults its arrays' pages in anew. Where faults are dear, as on some virtual
    machines, short sweeps then take a third longer.
    """
    bytes(30_000_000)  # glibc ignores blocks above 32 MiB
