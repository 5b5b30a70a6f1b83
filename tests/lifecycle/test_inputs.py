"""A Server's `after` follows the variables that it shares with its predecessor."""

import pytest

pytestmark = pytest.mark.slow

SERVER = "ports: {http: 80}\nafter: evaluate\nargs: {load: '${{ vars.checkpoint }}'}\n"


@pytest.fixture
def live(repo):
    """The checkpoint `one` is evaluated and served."""
    repo.edit("gen.yaml", "vars: {", "vars: {step: one, checkpoint: 'run/${{ vars.step }}', other: a, ")
    repo.workload("evaluate", "script: score ${{ vars.checkpoint }}")
    repo.server("s", SERVER + "env: {OTHER: '${{ vars.other }}'}")
    repo.launch()
    repo.record("evaluate")
    repo.launch()
    assert served(repo) == "one"
    return repo


def served(repo, name="s"):
    (main,) = repo.object(f"east/servers/{name}", "Deployment")["spec"]["template"]["spec"]["containers"]
    return main["args"][0].removeprefix("load=run/")


def evaluate(repo, revision, outcome):
    assert repo.gen("rerun", "evaluate").code == 0
    repo.launch()
    repo.record("evaluate", outcome, revision)
    repo.launch()


def test_a_new_checkpoint_waits_for_its_evaluation_and_a_rollback_does_not(live):
    live.edit("gen.yaml", "step: one", "step: two")
    (finding,) = live.findings()
    assert (finding["code"], finding["hint"]) == ("after-inputs", "Run it again: gen rerun evaluate")
    live.launch()
    assert served(live) == "one"
    evaluate(live, 2, "failed")
    assert served(live) == "one"
    evaluate(live, 3, "succeeded")
    assert (served(live), live.findings()) == ("two", [])

    live.edit("gen.yaml", "step: two", "step: three")
    evaluate(live, 4, "failed")
    live.edit("gen.yaml", "step: three", "step: one")
    live.launch()
    assert (served(live), live.findings()) == ("one", [])


def test_a_variable_that_only_the_server_uses_rolls_out_at_once(live):
    live.edit("gen.yaml", "other: a", "other: b")
    live.render()
    assert "value: b" in live.read("rendered/east/servers/s/deployment.yaml")


def test_a_run_that_1_0_launched_always_meets_it(live):
    index = "rendered/east/workloads/evaluate/kustomization.yaml"
    live.write(index, "".join(line for line in live.read(index).splitlines(True) if "details=" not in line))
    live.commit()
    live.edit("gen.yaml", "step: one", "step: two")
    live.render()
    assert served(live) == "two"


def test_a_canary_waits_too_and_can_be_rolled_back_while_the_stable_server_waits(live):
    def backends():
        return [each["name"] for each in live.object("east/servers/s", "HTTPRoute")["spec"]["rules"][0]["backendRefs"]]

    pinned = SERVER.replace("${{ vars.checkpoint }}", "run/one") + "expose: {gateway: g}\n"
    live.server("s", pinned)
    live.launch()
    live.edit("gen.yaml", "step: one", "step: two")
    live.server("s", pinned + "canary: {weight: 10, args: {load: '${{ vars.checkpoint }}'}}")
    live.launch()
    assert (live.listed(section="servers"), backends()) == (["s"], ["s"])
    evaluate(live, 2, "succeeded")
    assert (served(live), served(live, "s-canary"), backends()) == ("one", "two", ["s", "s-canary"])

    assert live.gen("rerun", "evaluate").code == 0
    live.server("s", pinned)
    live.launch()
    assert (live.listed(section="servers"), backends()) == (["s"], ["s"])


def test_the_hint_names_the_earlier_runs_that_use_the_variable_too(live):
    live.workload("export", "script: export ${{ vars.checkpoint }}\nafter: train")
    live.workload("train", "script: train")
    live.workload("evaluate", "script: score ${{ vars.checkpoint }}\nafter: export")
    for name in ("train", "export"):
        live.launch()
        live.record(name)
    live.launch()
    live.edit("gen.yaml", "step: one", "step: two")
    assert [each["hint"] for each in live.findings()] == ["Run it again: gen rerun export evaluate"]


@pytest.mark.parametrize(
    ("path", "old", "new", "shown"),
    [
        ("gen.yaml", "step: one", "step: two", "args.load: run/one -> run/two"),
        ("specs/shared.yaml", "A: one", "A: two", "env.A: one -> two"),
    ],
)
def test_the_plan_shows_what_a_waiting_server_will_get_from_an_edit_elsewhere(live, path, old, new, shown):
    live.write("specs/shared.yaml", "kind: Template\nname: shared\nenv: {A: one}\n")
    live.write(
        "specs/s.yaml",
        "kind: Server\nname: s\nextends: shared\ncluster: east\nimage: example.com/s:1\ncommand: serve\n"
        + (SERVER if path == "gen.yaml" else SERVER.replace("${{ vars.checkpoint }}", "run/one")),
    )
    live.launch()
    assert live.gen("rerun", "evaluate").code == 0
    live.launch()
    live.edit(path, old, new)
    plan = live.gen("plan").out
    assert "Servers that wait (1)" in plan
    assert shown in plan
    live.launch()
    live.workload("other", "script: work")
    assert "Servers that wait" not in live.gen("plan").out


@pytest.mark.parametrize("outcome", [None, "failed"])
def test_the_evaluation_of_a_canary_never_holds_back_a_rollback_of_the_stable_pods(live, outcome):
    def server(stable):
        canary = "expose: {gateway: g}\ncanary: {weight: 0, args: {load: '${{ vars.checkpoint }}'}}"
        live.server("s", SERVER.replace("${{ vars.checkpoint }}", f"run/{stable}") + canary)

    server("one")
    live.launch()
    live.edit("gen.yaml", "step: one", "step: two")
    assert live.gen("rerun", "evaluate").code == 0
    live.launch()
    if outcome:
        live.record("evaluate", outcome, 2)
    server("zero")
    live.launch()
    assert (served(live), served(live, "s-canary")) == ("zero", "one")
