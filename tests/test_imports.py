"""Imports follow the order of docs/architecture.md, and a render pays for no library that it does not use."""

import ast
import os
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from tests.support.repo import PROJECT

ROWS = re.findall(r"(?m)^\| (`.*?`) \|", (PROJECT / "docs/architecture.md").read_text())
ORDER = ["__init__", *re.findall(r"\w+", " ".join(ROWS))]


def imported(path):
    """Within functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(PROJECT).parts[: -node.level] if node.level else ()
            yield from (".".join([*package, *filter(None, [node.module]), alias.name]) for alias in node.names)


def test_a_package_imports_only_those_before_it():
    wrong, packages = [], set()
    for path in (PROJECT / "generator").rglob("*.py"):
        packages.add(own := path.relative_to(PROJECT / "generator").parts[0].removesuffix(".py"))
        used = {name.split(".")[1] for name in imported(path) if name.startswith("generator.")} - {"__version__"}
        wrong += [(path.name, own, other) for other in used if ORDER.index(other) > ORDER.index(own)]
    assert packages == set(ORDER)
    assert wrong == []


def test_gen_and_the_runtime_do_not_need_each_other():
    def libraries(folder):
        return {name.partition(".")[0] for path in (PROJECT / folder).rglob("*.py") for name in imported(path)}

    assert libraries("runtime").isdisjoint({"generator", "tests"})
    assert libraries("generator").isdisjoint({"runtime", "tests", "benchmarks", "jax", "maxtext"})


def test_a_render_imports_no_heavy_library(repo):
    repo.workload("train", "accelerator: v5p-32\nslices: 2")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(["gen", "render"], cwd=repo.root, env=environment, capture_output=True, text=True, check=True)
    modules = set(re.findall(r"(?m)\| +(\S+)$", done.stderr))
    assert "pydantic" in modules
    heavy = {"jsonschema", "ruamel", "jinja2", "kubernetes"}
    assert modules & heavy == set()


@pytest.mark.slow
def test_each_command_can_be_the_first_to_be_imported():
    """Importing a module runs its packages' __init__.py too, so a cycle can depend on where it is entered."""
    script = """if True:
        import importlib, sys
        from generator.commands.app import VERBS
        for module in list(VERBS.values()):
            for name in [name for name in sys.modules if name.startswith("generator.")]:
                del sys.modules[name]
            importlib.import_module(f"generator.commands.{module}")
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_two_classes_share_a_name():
    paths = [path for folder in ("generator", "runtime") for path in (PROJECT / folder).rglob("*.py")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text()))]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_module_imports_itself_through_others():
    paths = {
        ".".join(path.relative_to(PROJECT).with_suffix("").parts): path for path in PROJECT.glob("generator/**/*.py")
    }
    modules = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    graph = {
        own: {name if name in modules else name.rpartition(".")[0] for name in imported(path)} & modules.keys() - {own}
        for own, path in modules.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)
