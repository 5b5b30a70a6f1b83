"""gen init"""

import os
import shlex
from typing import Annotated, Literal

import typer

from generator.commands.common.printing import say
from generator.commands.common.terminal import printable
from generator.commands.init.detect import GITLAB_PIPELINE, Checkout, checkout_of, ci_of, own_requirement, without_login
from generator.commands.init.repository import GITLAB_INCLUDE, HOOK, Choices, repository_files
from generator.commands.starters.specs import ACCELERATOR, LOCATION, PROJECT
from generator.diagnostics import Failure
from generator.spec.layout import CONFIG
from generator.spec.load.atomic import replace_file
from generator.spec.load.files import is_inside

_NO_REPO = "https://github.com/my-team/my-repository.git"
# Off the full hour, when GitHub delays scheduled workflows most.
_CRONS = {f"{n}m": f"2-59/{n} * * * *" for n in (5, 10, 15, 30)} | {"1h": "17 * * * *", "6h": "17 */6 * * *"}


def command(
    folder: Annotated[str, typer.Argument(metavar="[DIR]", help="Made if it is not there.")] = ".",
    project: Annotated[str, typer.Option("--project", metavar="ID", help="The Google Cloud project.")] = PROJECT,
    location: Annotated[
        str, typer.Option("--location", metavar="ZONE", help="The cluster's zone or region.")
    ] = LOCATION,
    cluster: Annotated[str, typer.Option("--cluster", metavar="NAME", help="The cluster's name.")] = "training",
    accelerator: Annotated[
        str, typer.Option("--accelerator", metavar="NAME", help="Of its first pool, or cpu.")
    ] = ACCELERATOR,
    tool: Annotated[Literal["argocd", "configsync"], typer.Option("--tool", help="What applies rendered/.")] = "argocd",
    repo: Annotated[str | None, typer.Option("--repo", metavar="URL", help="Default: the remote origin.")] = None,
    branch: Annotated[str | None, typer.Option("--branch", metavar="NAME", help="Default: the main one.")] = None,
    render: Annotated[Literal["ci", "author"], typer.Option("--render", help="Who commits rendered/.")] = "ci",
    record_every: Annotated[
        Literal["5m", "10m", "15m", "30m", "1h", "6h"],
        typer.Option("--record-every", help="How often the workflow records ended runs, and starts what waits."),
    ] = "1h",
    ci: Annotated[
        Literal["github", "gitlab"] | None, typer.Option("--ci", help="Default: by the remote's host.")
    ] = None,
) -> None:
    """Start a repository with a cluster, a first run and CI.

    It overwrites nothing, and adds no specs where there are some.

    \b
    Examples:
      gen init ml-platform
      gen init --project my-project --cluster east --location us-east5-b --accelerator v6e-16
    """
    root = os.path.realpath(folder)
    if os.path.exists(root) and not os.path.isdir(root):
        raise Failure(f"{folder} is not a folder")
    checkout = checkout_of(root)
    url = without_login(repo or checkout.url or _NO_REPO)
    choices = Choices(
        project,
        location,
        cluster,
        accelerator,
        tool,
        url,
        branch or checkout.branch,
        checkout.path,
        render,
        _CRONS[record_every],
        ci or ci_of(repo or checkout.url or "", root),
    )
    files = repository_files(root, choices)
    new = [file for file in files if not os.path.lexists(f"{root}/{file}")]
    for file in new:
        _refuse_obstacle(root, file)
    for file, content in files.items():
        if file in new:
            replace_file(root, file, content, 0o777 if file == HOOK else 0o666)
        print(f"{'wrote' if file in new else 'kept '} {printable(os.path.normpath(os.path.join(folder, file)))}")
    if CONFIG in new:
        say("\n" + "\n".join(map(printable, _next_steps(folder, checkout, choices))))
    for file in (file for file in new if file in (GITLAB_PIPELINE, GITLAB_INCLUDE)):
        say(f"{file} starts with the schedule and the variables to set up in GitLab.")
        if (path := os.path.normpath(f"{checkout.path}/{file}")) != GITLAB_PIPELINE:
            say(printable(f"Add this to the {GITLAB_PIPELINE} at the top of the repository: include: {path}"))


def _refuse_obstacle(root: str, file: str) -> None:
    above = file
    while above := os.path.dirname(above):
        if os.path.lexists(f"{root}/{above}") and not (is_inside(root, above) and os.path.isdir(f"{root}/{above}")):
            raise Failure(f"{above} is in the way of {file}; nothing is written", "Move it away.")


def _next_steps(folder: str, checkout: Checkout, choices: Choices) -> list[str]:
    steps = [] if os.path.samefile(folder, ".") else [f"cd {shlex.quote(folder)}"]
    steps += ["gen render"] + ([] if checkout.exists else [f"git init -b {shlex.quote(choices.branch)}"])
    hooks = os.path.normpath(f"{checkout.path}/{os.path.dirname(HOOK)}")
    lines = ["Next:", *(f"  {step}" for step in (*steps, f"git config core.hooksPath {shlex.quote(hooks)}"))]
    unset = ["your project and pools in specs/cluster.yaml"] if choices.project == PROJECT else []
    unset += [f"your repository's URL in {CONFIG}"] if choices.repo == _NO_REPO else []
    if unset:
        lines.append(f"Before the first commit, which launches the first run, put {', and '.join(unset)}.")
    if not own_requirement():
        lines.append("CI cannot install gen until gen-package.txt names it, as git+URL@COMMIT.")
    lines.append("To record runs, CI needs the two variables that its workflow names at the top.")
    if checkout.path != "." and choices.ci == "github":
        lines.append("GitHub reads workflows only at the top of a repository: move .github/ there.")
    return lines
