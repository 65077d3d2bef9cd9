"""Kernels are compiled before they are needed."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from numba.core.dispatcher import Dispatcher

import bvdesk.learners
from bvdesk.learners.warming import load_every_kernel
from tests.learners.test_contract import SUITED, sample


def signatures():
    modules = [module for name, module in sys.modules.items() if name.startswith("bvdesk.learners.")]
    kernels = {one for module in modules for one in vars(module).values() if isinstance(one, Dispatcher)}
    return {kernel: set(kernel.signatures) for kernel in kernels}


def test_no_learner_needs_a_kernel_that_warming_leaves_out():
    load_every_kernel()
    warmed = signatures()
    sources = [path.read_text("utf-8") for path in Path(bvdesk.learners.__file__).parent.rglob("*.py")]
    assert len(warmed) == sum(source.count("\n@kernel\n") for source in sources)
    for case in SUITED:
        learner, classes = case.values
        learner.fit(sample(classes), 0).predict(np.zeros((2, 3)))
    assert signatures() == warmed


def test_warming_gives_way_and_ends_with_the_process_that_began_it(tmp_path):
    script = """
import time, psutil
from bvdesk.learners import warming
warming.DELAY_SECONDS = 0
warming.warm_in_background()
while not (idle := [one for one in psutil.Process().children() if one.nice() in (19, 64)]):  # 64: Windows
    time.sleep(0.01)
print(idle[0].pid)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment) as parent:
        child = int(parent.stdout.readline())
        assert parent.wait() == 0
        parent.stdout.read()  # the pipe closes when the child ends too
    assert child != parent.pid and not list(tmp_path.rglob("*.nbc"))
