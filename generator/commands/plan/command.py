"""gen plan"""

import sys
from typing import Annotated, Literal

import typer

from generator.commands.common.findings import annotation
from generator.commands.common.options import BaseRef, Strict
from generator.commands.common.printing import fails, print_findings, print_lines, say
from generator.commands.common.terminal import painter, plain
from generator.commands.plan.diff import rendered_diff
from generator.commands.plan.make import make_plan
from generator.commands.plan.markdown import plan_markdown
from generator.commands.plan.model import Plan
from generator.commands.plan.sections import as_json
from generator.commands.plan.text import plan_text
from generator.commands.plan.unrendered import against_rendered_base
from generator.pipeline.review import reviewed
from generator.spec.load.files import find_root


def command(
    base: BaseRef = None,
    form: Annotated[
        Literal["text", "json", "markdown", "github", "diff"],
        typer.Option("--format", help="For people, programs, a pull request's comment or its annotations."),
    ] = "text",
    strict: Strict = False,
) -> None:
    """Show what merging would launch, replace, end and roll out.

    It reads the specs and the sync branch, but no cluster, and writes nothing. Changes alone give exit 0.

    \b
    Examples:
      gen plan
      gen plan --format markdown    as a comment on a pull request
      gen plan --format diff        what would change in rendered/
      gen plan --base HEAD~1        what the last commit did
    """
    with reviewed(root := find_root("."), base) as review:
        built = against_rendered_base(review.built) if review.built and not review.errors() else None
        plan = make_plan(built) if built else None
        findings = review.findings()
    if form == "markdown":
        print(plan_markdown(plan, findings))
    elif form == "diff":
        if built and review.excused:
            say(f"There is no diff until the errors on {review.base.name} are fixed")
        elif built:
            print_lines(rendered_diff(built))
        else:
            print_findings(findings, "text", root)
    else:
        print_findings(findings, form, root, **as_json(plan or Plan(None, None, [], [], [], [])))
    if plan and form == "text":
        print_lines(plan_text(plan, painter(sys.stdout)))
    elif plan and form == "github":
        print(annotation("notice", "\n".join(plan_text(plan, plain)), title="gen plan"))
    raise typer.Exit(1 if fails(findings, strict) else 0)
