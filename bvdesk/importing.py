"""Slow libraries are imported on first use, which may be on several threads at once."""

from threading import RLock

# Two threads that enter one library by different modules can make Python raise a deadlock error. Hold this
# around every such import, and never around one of bvdesk's own modules, which may be waiting for it.
one_importer = RLock()
