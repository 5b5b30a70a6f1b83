"""`gen run` puts this folder on PYTHONPATH, so Python loads it however deep in a script a program is started.

It adapts JAX and MaxText to this machine as they are imported, and costs other programs nothing. No image holds it.
"""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

# The module that is imported, and the function of gen_local.adapt that then gets it.
ADAPTERS = {
    "jax._src.xla_bridge": "pretend_tpus",
    "jax.distributed": "join_on_loopback",
    "jax.experimental.mesh_utils": "pretend_slices",
    "maxtext.configs.pyconfig": "configure_for_cpu",
    "maxtext.utils.max_utils": "join_as_accelerators_would",
}


class Adapting:
    def find_spec(self, name: str, path: Any, target: ModuleType | None = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name in ADAPTERS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                getattr(importlib.import_module("gen_local.adapt"), ADAPTERS[name])(module)

            spec.loader.exec_module = execute_and_adapt
        return spec


def run_the_one_this_hides() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "GEN_LOCAL" in os.environ:
    sys.meta_path.insert(0, Adapting())
run_the_one_this_hides()
