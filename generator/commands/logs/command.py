"""gen logs"""

import gc
from typing import Annotated

import typer

from generator.commands.common.completion import run_and_server_names
from generator.commands.common.options import BaseRef, Clusters, Context, Kubeconfig


def command(
    name: Annotated[
        str,
        typer.Argument(
            metavar="RUN", autocompletion=run_and_server_names, help="A run, a Server or a pattern; or server/NAME."
        ),
    ],
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for the pod, and print until it ends.")] = False,
    pod: Annotated[
        str | None, typer.Option("--pod", metavar="POD", help="Its number from 0, its role, or the start of its name.")
    ] = None,
    all_pods: Annotated[bool, typer.Option("--all", help="All pods, with a prefix on each line.")] = False,
    previous: Annotated[bool, typer.Option("--previous", "-p", help="The try before the last.")] = False,
    container: Annotated[
        str | None, typer.Option("--container", "-c", metavar="NAME", help="Default: main, or the one that failed.")
    ] = None,
    tail: Annotated[int | None, typer.Option("--tail", min=0, metavar="N", help="Only the last N lines.")] = None,
    timestamps: Annotated[bool, typer.Option("--timestamps", help="Start each line with its time.")] = False,
    clusters: Clusters = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    base: BaseRef = None,
) -> None:
    """Print the logs of a run or server: of its first pod, or of the first that failed.

    What looks like a token is masked. --follow survives a dropped connection, but does not go on to the next try. A run
    of one pod keeps the logs of earlier tries, and a Server the last of each container, but a JobSet deletes its pods
    when it restarts.

    \b
    Examples:
      gen logs llama -f
      gen logs llama --pod 3 --tail 100
      gen logs 'tune-*' --all --tail 1
    """
    from generator.commands.logs.choose import PodChoice
    from generator.commands.logs.logs import LogRequest, print_logs

    gc.enable()  # With -f this may run for days.
    request = LogRequest(name, PodChoice(pod, all_pods, previous, container), follow, tail, timestamps)
    raise typer.Exit(print_logs(request, clusters or [], kubeconfig, context, base))
