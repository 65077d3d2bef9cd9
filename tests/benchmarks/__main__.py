"""`python -m tests.benchmarks [SECTION...]` prints the tables of docs/performance.md. Use an idle machine."""

import os
import platform
import sys
from importlib import import_module

SECTIONS = ("against_mlxtend", "scaling", "window", "stopping")

if __name__ == "__main__":
    system = f"{platform.system()} {platform.machine()}"
    print(f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}")
    for section in sys.argv[1:] or SECTIONS:
        import_module(f"tests.benchmarks.{section}").main()
