"""Files as people, editors and other systems save them: the same result, or a message that names the cause."""

import os
import re
import subprocess
import sys
import unicodedata

import pytest

from tests.support.repo import CLUSTER, CONFIG

SPEC = """\
# Entraîne le modèle
kind: Workload
name: train
cluster: east
accelerator: v5p-32
slices: 2
priority: high
image: example.com/trainer:1.0
script: |
  python train.py \\
    "$@"
args:
  steps: 150
  title: 模型
mounts:
  /data: {claim: data, readOnly: true}
podPatch:
  spec:
    shareProcessNamespace: true
    containers:
    - {name: main, securityContext: {runAsUser: 1000, runAsNonRoot: true}}
"""
RECORDS = "format: 1\nruns:\n- {cluster: east, run: train, revision: 1, outcome: succeeded}\n"
FILES = {"gen.yaml": CONFIG, "runs.yaml": RECORDS, "specs/cluster.yaml": CLUSTER, "specs/train.yaml": SPEC}
ORDINARY = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CRLF twice": lambda text: text.replace("\n", "\r\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 3),
    "no last line end": str.rstrip,
    "markers": lambda text: f"%YAML 1.2\n---\n{text}...\n---\n# Nothing yet.\n---\n",
    "all indented": lambda text: re.sub(r"(?m)^(?!---)", "  ", text),
    "comments": lambda text: re.sub(r"(?m)^(\w+: .*)$", r"\1  # why", text),
    "quoted numbers": lambda text: re.sub(r": (\d+)(?=[,}\n])", r': "\1"', text),
    "yes": lambda text: text.replace(": true", ": Yes"),
    "capitals": lambda text: re.sub(r"v5p-32|high|Workload|Cluster|succeeded", lambda word: word[0].upper(), text),
    "blank fields": lambda text: text.replace("succeeded}", "succeeded, reason: }").replace(
        "slices: 2\n", "slices: 2\npool:\n"
    ),
}


def rendered(repo, change=str):
    for file, text in FILES.items():
        content = change(text)
        repo.write(file, content if isinstance(content, bytes) else content.encode())
    assert repo.findings() == []
    repo.render()
    return repo.tree()


@pytest.mark.parametrize("variant", ORDINARY)
def test_an_ordinary_variant_renders_as_the_clean_files_do(repo, variant):
    assert rendered(repo) == rendered(repo, ORDINARY[variant])


def test_text_in_a_patch_keeps_its_spelling_in_the_digest(repo):
    repo.workload("a", "podPatch: {spec: {nodeSelector: {optional: 'true'}}}")
    repo.launch()
    repo.edit("specs/a.yaml", "true", "yes")
    assert [code for _, _, code in repo.errors()] == ["frozen"]


def test_a_topology_as_it_is_typeset(repo):
    repo.workload("a", "accelerator: v5p\u20132\u00d72\u00d74")
    repo.render()
    assert repo.pod("a")["spec"]["nodeSelector"]["cloud.google.com/gke-tpu-topology"] == "2x2x4"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_paths_in_any_script(repo, form):
    rendered(repo)
    (repo.root / "specs/train.yaml").unlink()
    repo.write(unicodedata.normalize(form, "specs/équipe (copy 2)/模型.YML"), SPEC)
    repo.write("specs/._train.yaml", b"\0\5\26\7")
    repo.render()
    assert "from specs/équipe (copy 2)/模型.YML " in repo.read("rendered/east/workloads/train/jobset.yaml")


def test_the_locale_changes_nothing(repo):
    repo.write("specs/模型.yaml", f"{HEAD}mounts: {{/a: {{files: données}}}}\n")
    repo.write("données/é.txt", "é")
    repo.render()
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    gen = os.path.join(os.path.dirname(sys.executable), "gen")
    done = subprocess.run([gen, "render", "--check"], cwd=repo.root, env=ascii_only, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_link_to_a_file_that_is_gone(repo):
    (repo.root / "specs/a.yaml").symlink_to("moved.yaml")
    assert repo.errors() == [("specs/a.yaml", 1, "encoding")]


def test_the_two_fixed_names_misspelt(repo):
    (repo.root / "specs").rename(repo.root / "spec")
    assert [(each["file"], each["code"]) for each in repo.findings()] == [("spec", "unread-file")]
    (repo.root / "gen.yaml").rename(repo.root / "gen.yml")
    assert "Rename gen.yml." in repo.gen("check").err


def test_a_file_that_an_editor_gave_a_second_ending(repo):
    repo.write("specs/a.yaml.txt", SPEC)
    repo.write("specs/notes.txt", "Not a spec.")
    assert [(each["file"], each["code"]) for each in repo.findings()] == [("specs/a.yaml.txt", "unread-file")]


HEAD = "kind: Workload\nname: a\ncluster: east\nimage: example.com/a:1\n"
# A file, the line and code of its one finding, and words of its message or hint.
WHOLE_FILES = [
    (f"```yaml\n{HEAD}```\n", 1, "syntax", "Markdown code fence"),
    (f"{HEAD}# café\n".encode("latin-1"), 5, "encoding", "Save the file as UTF-8"),
    (HEAD.encode() + "slices: 1\r\n".encode("utf-16-le"), 5, "character", "part of it is UTF-16"),
    (f"{HEAD}---\n\ufeff{HEAD}", 6, "character", "byte-order mark"),
    ("{\\rtf1\\ansi\n\\f0 kind: Workload\\\n}", 1, "encoding", "rich text"),
    ("version https://git-lfs.github.com/spec/v1\nsize 12\n", 1, "encoding", "Git LFS pointer"),
    ("\n<!DOCTYPE html>\n<html>", 1, "encoding", "web page"),
    ("xpk workload create \\\n  --workload a\n", 1, "kind", "gen import specs/a.yaml"),
    ("apiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\n", 1, "kind", "gen import specs/a.yaml"),
    ("kind: JobSet\nmetadata: {name: a}\n", 2, "kind", "Kubernetes manifest"),
    ("kind: Workload\nmetadata: {name: a}\n", 2, "kind", "at the top, beside kind"),
    ("{{- if .Values.on }}\nkind: Pod\n", 1, "syntax", "Helm"),
    ("- kind: Workload\n  name: a\n", 1, "kind", "put --- between specs"),
    (HEAD.replace("kind", "Kind"), 1, "kind", "Did you mean kind?"),
    (HEAD.replace("name", "nmae"), 2, "missing-field", "Did you mean name?"),
    (HEAD.replace("image", "imgae"), 4, "unknown-field", "Did you mean image?"),
    (HEAD.replace("Workload", "Job"), 1, "kind", "Did you mean Workload?"),
    (HEAD.replace("east", "\uff45\uff41\uff53\uff54"), 3, "reference", "Did you mean east?"),
    (HEAD.replace("name: a", "name: Modèle 2"), 2, "name", "Try modele-2."),
]
# The same for lines after HEAD, which count from 1.
LINES = [
    ("<<<<<<< HEAD\nnodes: 1\n=======\nnodes: 2\n>>>>>>> main", 1, "merge-conflict", "merge conflict"),
    ("nodes: 2\n>>>>>>> main", 2, "merge-conflict", "marker"),
    ("nodes: 1\nnodes: 2", 2, "duplicate-key", "set twice"),
    ("env:\n\tA: b", 2, "character", "a tab indents"),
    ("env:\n  A: b\n\t\n  B: c", 3, "character", "blank line holds a tab"),
    ("nodes:\u00a02\npool: cpu", 1, "character", "no-break space"),
    ("env: {A: “b”}", 1, "character", "typographic quotes"),
    ("env: {A: \x1b[0mb}", 1, "character", "colour code"),
    ("nodes\uff1a2\npool: cpu", 1, "character", "full-width colon"),
    ("nodes:2", 1, "syntax", "a space must follow the colon"),
    ("nodes=2", 1, "syntax", "not with ="),
    ("// why\nnodes: 2", 1, "syntax", "starts with #"),
    ("--\nkind: Server", 1, "syntax", "three hyphens"),
    ("args:\n-a\n-b", 2, "syntax", "a space after its hyphen"),
    ("args: [a, b\nnodes: 2\npool: cpu", 1, "syntax", "never closed"),
    ("description: 'one\nnodes: 2", 1, "syntax", "quote is never closed"),
    ("description: 'it's'", 1, "syntax", "follows the closing quote"),
    ("description: note: this", 1, "syntax", "a colon within a value"),
    ("description: *.txt", 1, "syntax", "cannot start with this character"),
    ('description: "C:\\Users"', 1, "syntax", "Use single quotes"),
    ('description: "\\ud83d\\ude00"', 1, "syntax", "surrogate"),
    ("env: {A: ${{ vars.bucket }}}", 1, "syntax", "a lookup needs quotes"),
    ("env:\n  A: b\n   B: c", 3, "syntax", "indented under a line"),
    ("env:\n   A: b\n  B: c", 3, "syntax", "indentation matches nothing"),
    ("maxRestarts: 1,000", 1, "value", "Write 1000."),
    ("maxRestarts: 2.0", 1, "value", "Write 2."),
    ("maxRestarts: 010", 1, "value", "decimal or octal"),
    ("timeout: 1.5 hours", 1, "value", "Write 1h30m."),
    ("timeout: 3600", 1, "value", "Add a unit: 3600s"),
    ("imagePullSecrets: key", 1, "value", "imagePullSecrets: [key]"),
    ("env:\n- {name: A, value: b}", 1, "value", "env: {NAME: value"),
    ("mounts: {/data: gs://data}", 1, "value", "{/data: {bucket: NAME}}"),
    ("args:\n- a\n- b: 1", 3, "value", "item 2 of args must be text"),
    ("tasks: 5", 1, "value", "tasks must be a map, but is a single value"),
    ("tolerations: []", 1, "unknown-field", "under podPatch.spec"),
    ("script:\n  cd /app\n  python a.py", 1, "script-lines", "script: |"),
    ("script: >\n  python a.py \\\n  --fast", 1, "script-lines", "script: |"),
    ("script: |\n  python a.py \\ \n  --fast", 2, "script-lines", "Remove the space."),
    ("script: |\n  cd /app\n  python\u00a0a.py", 3, "typography", "no-break space"),
    ("script: |\n  echo “a b”", 2, "typography", "typographic quotes"),
    ("script: |\n  cd /app\n  echo it's here", 3, "script-syntax", "Bash cannot read the script"),
    ("script: |\n  if true; then\n    echo a\n  done", 4, "script-syntax", "done"),
    ("script: |\n  #!/usr/bin/env python3\n  import os", 2, "script-syntax", "command: [python3, -c"),
    ("command: [python a.py]", 1, "one-word", "the program's name"),
    ("args:\n- --fast\n- --lr 3", 3, "one-word", "one argument"),
    ("command: python a.py \u2013lr 3", 1, "typography", "typographic dash"),
    ("args: {\u2014lr: 3}", 1, "typography", "typographic dash"),
    ("env:\n  A: gs://${vars.bucket}/a", 2, "not-a-lookup", "Write ${{ vars.bucket }}."),
    ("args:\n  out: gs://{{ vars.bucket }}", 2, "not-a-lookup", "Write ${{ vars.bucket }}."),
]


@pytest.mark.parametrize(
    ("content", "line", "code", "words"),
    WHOLE_FILES + [(f"{HEAD}{lines}\n", line + 4, *rest) for lines, line, *rest in LINES],
)
def test_the_message_names_the_cause(repo, content, line, code, words):
    repo.write("specs/a.yaml", content if isinstance(content, bytes) else content.encode())
    (finding,) = repo.findings()
    assert (finding["line"], finding["code"]) == (line, code)
    assert words in f"{finding['message']} {finding['hint']}"


@pytest.mark.parametrize(
    "lines",
    [
        "script: >\n  cd /app &&\n  python a.py\n  --fast",
        "script: >\n  timeout 10\n  python a.py",
        "script: mkdir my\\ folder; uv run python a.py",
        "script: |\n  echo 'He said “no” \u2014twice'  # \u2013really\n  cat <<END\n  “a”\n  END",
        "script: |\n  #!/usr/bin/env bash\n  case $1 in a) echo if ;; esac\n  echo \"$(echo \"it's\")\" $'\\''",
        "script: |\n  #!/bin/sh -e\n  echo a",
        "command: [/my folder/run]\nargs: [-c, print(1), '- item', --title=a b]",
        "args: {prompt: one \u2014two}",
        "env:\n  A: $${{ vars.bucket }} ${{ vars.bucket }}",
    ],
)
def test_what_is_meant_passes(repo, lines):
    repo.write("specs/a.yaml", f"{HEAD}{lines}\n".encode())
    assert repo.findings() == []


def test_checking_a_script_runs_none_of_it(repo):
    repo.workload("a", f"script: |\n  touch {repo.root}/ran\n  echo $(touch {repo.root}/ran)\n  fi")
    assert [each["code"] for each in repo.findings()] == ["script-syntax"]
    assert not (repo.root / "ran").exists()


def test_a_record_that_lacks_a_field(repo):
    repo.write("runs.yaml", RECORDS + "- {cluster: east, run: old, revision: 1}\n")
    assert [(each["line"], each["message"]) for each in repo.findings()] == [(4, "item 2 of runs has no outcome")]
