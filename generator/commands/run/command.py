"""gen run"""

import gc
from pathlib import Path
from typing import Annotated

import typer

from generator.commands.common.completion import cluster_names, run_and_server_names
from generator.commands.common.options import BaseRef
from generator.commands.common.printing import print_findings
from generator.commands.run.choose import choose
from generator.commands.run.fit import compile_run
from generator.commands.run.folders import folders
from generator.commands.run.size import warn_if_too_large
from generator.commands.run.tries import run
from generator.diagnostics import Failure, Findings
from generator.pipeline import build
from generator.spec.load.files import find_root


def command(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", autocompletion=run_and_server_names, help="A run or a Server; server/NAME where both exist."
        ),
    ],
    more: Annotated[list[str] | None, typer.Argument(metavar="[-- ARG...]", help="Added to the spec's args.")] = None,
    pods: Annotated[int, typer.Option("--pods", min=1, metavar="N", help="Start at most N processes.")] = 8,
    compile: Annotated[
        bool, typer.Option("--compile", help="Compile MaxText's step for the run's TPU, and say whether it fits.")
    ] = False,
    mounts: Annotated[
        list[str] | None,
        typer.Option("--mount", metavar="PATH=DIR", help="Use DIR for a mount's path, or for gs://BUCKET."),
    ] = None,
    code: Annotated[
        str | None, typer.Option("--code", metavar="DIR", help="Use this checkout in the place of the spec's `code`.")
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option("--cluster", metavar="NAME", autocompletion=cluster_names, help="Where NAME is on several."),
    ] = None,
    base: BaseRef = None,
) -> None:
    """Try a run or a server as local processes on CPU.

    It starts this machine's programs, not the image's. Mounts and buckets become folders under .gen/.

    A bucket is .gen/buckets/BUCKET, a claim .gen/claims/NAME, and /app the repository. A Secret is the file
    .gen/secrets/NAME/KEY, or for `env` your own variable of that name. A ConfigMap is an empty folder. Paths are mapped
    in the command, its arguments, its variables and mounted files, but not in the program's own source.

    It follows maxRestarts, restartOn, timeout, stallAfter and gracePeriod; `kill -9` on a pod's process simulates a
    lost node. If --pods divides the run's JAX devices, the processes share all of them, so the mesh still fits. Of
    tasks, only the first starts. Each role gets a loopback address of its own, which needs Linux. Ctrl-C gives the pods
    their gracePeriod, and a second one kills them.

    Exit 0: success. 1: the run failed, the step does not fit or compile, or the specs have an error. 2: it could not
    start. 128 plus the signal: it was stopped.

    \b
    Examples:
      gen run digits-train
      gen run llama --pods 2 -- steps=3 base_num_decoder_layers=1
      gen run llama --compile
    """
    root, collected = find_root("."), Findings()
    built = build(root, collected, base)
    # What others have launched since this branch began does not matter on this machine.
    if built is None or any(each.severity == "error" and each.code != "behind-base" for each in collected.sorted()):
        print_findings(collected.sorted(), "text", root)
        raise typer.Exit(1)
    job = choose(built.files, name, cluster)
    if job.devices and not (compile or more):
        warn_if_too_large(built, job)
    gc.enable()  # this command may run for hours
    with folders(job, Path(root).absolute(), dict(map(_mapping, mounts or ())), code) as local:
        raise typer.Exit(compile_run(job, local[0], more or ()) if compile else run(job, local, pods, more or ()))


def _mapping(text: str) -> tuple[str, str]:
    path, _, folder = text.partition("=")
    if not path or not folder:
        raise Failure(f"--mount takes PATH=DIR, not {text!r}", "For example: --mount /data=./samples")
    return path, folder
