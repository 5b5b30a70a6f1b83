"""The manual is held to the product: its references are current, its specs render and its commands run."""

import re
import shutil

import pytest
import typer.main
import yaml

from generator.commands.app import application
from tests.docs import reference
from tests.docs.pages import blocks, commands, documents
from tests.support.repo import PROJECT, Repo

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (PROJECT / "docs").glob("*.md"))]
# Their options are checked here, and other tests run them: they need a cluster, JAX or a user's file.
ONLY_PARSED = ("drift", "status", "logs", "run", "import", "schemas", "init")


def repository(page, root):
    """The page's specs, over the project's clusters and Templates and the examples that it or an `after` names."""
    repo = Repo(root)
    shutil.copytree(PROJECT, root, ignore=shutil.ignore_patterns(".*", "rendered", "generator", "tests", "docs"))
    own = {key: text for block in blocks(page, "yaml") for key, text in documents(block).items()}
    awaited = re.findall(r"after: .*", "".join(path.read_text() for path in (root / "specs").rglob("*.yaml")))
    named = set(re.findall(r"[-\w]+", (PROJECT / page).read_text() + " ".join(awaited)))

    def stays(kind, name):
        return (kind, name) not in own and (kind not in ("Workload", "Server") or name in named)

    for path in (root / "specs").rglob("*.yaml"):
        path.write_text("---\n".join(text for key, text in documents(path.read_text()).items() if stays(*key)))
    config = yaml.safe_load(repo.read("gen.yaml"))
    for block in blocks(page, "yaml"):
        shown = yaml.safe_load(block) if block.startswith("# gen.yaml") else {}
        config["vars"] |= shown.get("vars", {})
        config |= {key: shown[key] for key in shown.keys() & {"reviewers"}}
    repo.write("gen.yaml", yaml.safe_dump(config))
    repo.write("specs/page.yaml", "---\n".join(own.values()).encode())
    return repo


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_current(page):
    assert (PROJECT / page).read_text() == reference.current(page), "Run: scripts/reference"


@pytest.mark.parametrize("page", [page for page in PAGES if page != "docs/tutorial.md"])  # It has its own test.
@pytest.mark.slow
def test_the_specs_render_and_the_commands_run(page, tmp_path):
    repo = repository(page, tmp_path / "repo")
    # People copy these specs, so they get no warning either. The README's are for a cluster of its own test.
    copied = "specs/page.yaml" if page != "README.md" else None
    assert [each for each in repo.findings() if each["severity"] == "error" or each["file"] == copied] == []
    repo.launch()
    verbs = typer.main.get_command(application()).commands
    for words in commands(page):
        if words[0] in ONLY_PARSED:
            verbs[words[0]].make_context(words[0], words[1:])
        else:
            result = repo.gen(*words)
            assert result.code == 0, (words, result)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", (PROJECT / page).read_text()):
        path = (PROJECT / page).parent / target if target else PROJECT / page
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if path.is_file() else []
        anchors = ["", *(re.sub(r"[^-\w ]", "", heading.lower()).replace(" ", "-") for heading in headings)]
        if not path.exists() or anchor not in anchors:
            broken.append(f"{target}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    docs = PROJECT / "docs"
    linked = {"README.md", *re.findall(r"\]\((.*?)\)", (docs / "README.md").read_text())}
    assert {path.relative_to(docs).as_posix() for path in docs.rglob("*.md")} - linked == set()
