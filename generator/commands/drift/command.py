"""gen drift"""

import sys

import typer

from generator.commands.common.options import BaseRef, Clusters, Context, Kubeconfig, LiveFormat
from generator.commands.common.printing import path_in_git, print_findings, print_lines, print_unreadable
from generator.commands.common.terminal import painter
from generator.pipeline.review import as_merged
from generator.spec.load.files import find_root


def command(
    clusters: Clusters = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    base: BaseRef = None,
    form: LiveFormat = "text",
) -> None:
    """Compare Git with the live clusters; write nothing.

    Exit 0: no drift. 1: drift. 2: a cluster could not be read; the others are still reported.

    Git means what `gen render` would write from the working tree, with the folders under kustomize/ that it includes.
    Folders that patch or generate objects need kustomize or kubectl on the PATH.

    These are not drift: defaults; another spelling of a quantity; what Kueue and webhooks add; the containers and
    volumes of Istio, Linkerd and Cloud Storage FUSE; an autoscaler's replicas, unless they are 0; `kubectl rollout
    restart`; and the labels and annotations of Argo CD, Config Sync and GKE's controllers.

    \b
    Examples:
      gen drift
      gen drift --cluster east --format json
    """
    from generator.commands.common.live_clusters import contexts_of
    from generator.commands.drift import report
    from generator.commands.drift.survey import survey

    with as_merged(root := find_root("."), base) as review:
        if (built := review.built) is None or review.collected.errors:
            print_findings(review.errors(), form, root, clusters=[], drift=[])
            raise typer.Exit(1)
        contexts = contexts_of(built, clusters or (), context)
        results = survey(built, contexts, kubeconfig)
    if form == "json":
        print_findings([], form, root, **report.as_json(results, contexts))
    elif form == "github":
        for cluster, result in results.items():
            print_lines(report.as_annotations(cluster, result, path_in_git(root)))
    else:
        paint = painter(sys.stdout)
        for cluster, result in results.items():
            print_lines(report.as_text(cluster, result, paint))
    errors = {cluster: result.errors for cluster, result in results.items() if result.errors}
    print_unreadable(errors)
    raise typer.Exit(2 if errors else int(any(result.drift for result in results.values())))
