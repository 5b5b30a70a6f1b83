"""kustomize/drift-reader: all that gen lists, and nothing more."""

import yaml

from generator.commands.schemas.live import plural
from generator.kube.objects import APPLICATION, KUEUE_WORKLOAD, POD, RENDERED_KINDS, ROOT_SYNC, kind_of
from tests.support.live.cluster import ROLE, ROOT, sync
from tests.support.repo import Repo


def kinds_in(*patterns):
    paths = [path for pattern in patterns for path in ROOT.glob(pattern) if path.name != "kustomization.yaml"]
    return {kind_of(one) for path in paths for one in yaml.load_all(path.read_text(), yaml.CSafeLoader)}


def test_every_kind_in_an_overlay_is_searched_for_orphans():
    assert (
        kinds_in("rendered/*/platform/*.yaml", "rendered/*/workloads/*/*.yaml", "rendered/*/servers/*/*.yaml")
        <= RENDERED_KINDS
    )


def test_it_grants_list_on_the_kinds_that_gen_reads():
    rules = yaml.safe_load(ROLE.read_text())["rules"]
    granted = {(*rule["apiGroups"], name, *rule["verbs"]) for rule in rules for name in rule["resources"]}
    read = RENDERED_KINDS | {POD, KUEUE_WORKLOAD, APPLICATION, ROOT_SYNC}
    read |= kinds_in("kustomize/drift-reader/*", "kustomize/namespace-limits/*")
    assert granted == {(kind.group, plural(kind.name), "list") for kind in read}


def test_a_new_repository_brings_it_along(tmp_path, new_control_plane):
    repo, plane = Repo(tmp_path), new_control_plane(crds=["kueue"])
    assert repo.gen("init", "--cluster", "east").code == 0
    repo.edit("specs/cluster.yaml", "# kustomize:", "kustomize:")
    repo.edit("kustomize/drift-reader/binding.yaml", "kind: Group, name: gen-drift-readers", "kind: User, name: reader")
    repo.render()
    sync(plane, repo)
    drift = repo.gen("drift", "--kubeconfig", plane.kubeconfig_for("reader"), "--context", "test")
    assert (drift.code, drift.err) == (0, "")
