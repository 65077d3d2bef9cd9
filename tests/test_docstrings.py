import ast
import doctest
from pathlib import Path

import bvdesk
from bvdesk.api import decomposing, given, result, running


def test_the_public_functions_examples_run():
    outcomes = [doctest.testmod(module) for module in (decomposing, given, result, running)]
    assert all(one.attempted and not one.failed for one in outcomes)


def test_every_class_that_another_module_can_use_says_what_it_is():
    silent = [
        f"{path.name}: {node.name}"
        for path in Path(bvdesk.__file__).parent.rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_") and not ast.get_docstring(node)
    ]
    assert silent == []
