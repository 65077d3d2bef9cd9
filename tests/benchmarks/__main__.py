"""Prints the tables of docs/performance.md. Use an idle machine."""

import argparse
import os
import platform
from importlib import import_module

from bvdesk.cli.own_process import tune_process
from tests.benchmarks.timing import seconds

SECTIONS = (
    "against_mlxtend",
    "same_errors",
    "workers",
    "scaling",
    "sweep_values",
    "many_classes",
    "engine_waits",
    "window",
    "stopping",
    "first_lesson",
    "big_tables",
    "collecting",
    "textbooks",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"some of {', '.join(SECTIONS)}; by default all")
    sections = parser.parse_args().sections or SECTIONS
    tune_process()
    system = f"{platform.system()} {platform.machine()}"
    print(f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}")
    for section in sections:
        print(f"\n## {section}", flush=True)
        print(f"\n({seconds(import_module(f'tests.benchmarks.{section}').main):.0f} s)")
