"""CODEOWNERS follows the Teams, and the plan shows owners and changed rules."""

import pytest

from tests.support.repo import Repo


@pytest.fixture
def reviewed(lab):
    lab.edit("specs/teams.yaml", "namespaces", 'reviewers: ["@example/vision", ada@example.com]\nnamespaces')
    lab.edit("gen.yaml", "format: 1", 'format: 1\nreviewers: ["@example/platform"]')
    return lab


def rules(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def test_the_platform_owns_all_but_the_teams_folders(reviewed):
    reviewed.write(
        "specs/more.yaml", 'kind: Team\nname: lab\nfolders: ["specs/vision/a b"]\nreviewers: ["@example/lab"]\n'
    )
    reviewed.render()
    assert rules(reviewed.read("CODEOWNERS")) == [
        "* @example/platform",
        "/specs/vision/ @example/vision ada@example.com",
        "/specs/vision/a\\ b/ @example/lab",
    ]


def test_the_rest_of_an_existing_file_is_kept_and_a_stale_block_fails_the_check(reviewed):
    reviewed.write(".github/CODEOWNERS", b"/docs/ @example/writers\r\n")
    reviewed.render()
    reviewed.write(".github/CODEOWNERS", (reviewed.root / ".github/CODEOWNERS").read_bytes() + b"/last @example/x\r\n")
    assert reviewed.gen("render", "--check").code == 0
    reviewed.edit("specs/teams.yaml", "@example/vision", "@example/eyes")
    assert reviewed.gen("render", "--check", "--format", "json").json["stale"] == [".github/CODEOWNERS"]
    reviewed.render()
    content = (reviewed.root / ".github/CODEOWNERS").read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n")
    assert rules(content.decode())[0::2] == ["/docs/ @example/writers", "/specs/vision/ @example/eyes ada@example.com"]
    assert rules(content.decode())[-1] == "/last @example/x"
    assert not (reviewed.root / "CODEOWNERS").exists()


def test_a_root_below_the_top_writes_the_file_at_the_top(reviewed, tmp_path):
    top = Repo(tmp_path / "top")
    top.root.mkdir()
    inner = Repo(reviewed.root.rename(top.root / "ml"))
    top.git("init", "-q", "-b", "main")
    inner.edit("gen.yaml", "platform.git", "platform.git, path: ml")
    inner.render()
    assert {"/ml/ @example/platform", "/.github/ @example/platform"} < set(rules(top.read("CODEOWNERS")))
    assert rules(top.read("CODEOWNERS"))[-1].startswith("/ml/specs/vision/ @example/vision")


def test_without_reviewers_no_file_is_written(lab):
    lab.render()
    assert not (lab.root / "CODEOWNERS").exists()


def test_teams_without_platform_owners_get_a_warning(reviewed):
    reviewed.render()  # The block that this writes is about to lose its first line.
    reviewed.edit("gen.yaml", '\nreviewers: ["@example/platform"]', "")
    assert [finding["code"] for finding in reviewed.findings()] == ["team"]
    reviewed.write("CODEOWNERS", "* @example/platform\n")
    assert reviewed.findings() == []


def test_a_reviewer_cannot_add_a_line(reviewed):
    reviewed.edit("specs/teams.yaml", '"@example/vision"', '"@a\\n* @intruder"')
    assert reviewed.errors() == [("specs/teams.yaml", 4, "value")]


def test_the_plan_shows_owners_and_changed_rules(reviewed):
    reviewed.launch()
    reviewed.own("a", "accelerator: v5p-32\nslices: 2")
    reviewed.edit("specs/teams.yaml", "maxChips: 16", "maxChips: 16\nexceptions: {a: [maxChips]}")
    reviewed.edit("specs/teams.yaml", "maxPriority: high", "")
    plan = reviewed.gen("plan", "--format", "json").json
    assert [(run["owner"], run["team"]) for run in plan["runs"]] == [("ada", "vision")]
    assert plan["teams"][0]["differences"] == [
        {"field": "maxPriority", "before": "high", "after": None},
        {"field": "exceptions.a", "before": None, "after": "[maxChips]"},
    ]
    text = reviewed.gen("plan").out
    assert text.startswith("Teams whose rules change (1)")
    assert "ada (vision)" in text


@pytest.mark.parametrize(
    ("wanted", "codes"), [(">=1.1", []), ("1.1", []), (">=1,<2", []), (">=9.0", ["requires"]), ("new", ["value"])]
)
def test_requires_refuses_an_unfitting_gen_before_anything_else(repo, wanted, codes):
    repo.edit("gen.yaml", "format: 1", f"format: 1\nrequires: '{wanted}'" + "\nfuture: 1" * (codes == ["requires"]))
    assert [code for *_, code in repo.errors()] == codes
