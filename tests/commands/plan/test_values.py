import copy
import random
from pathlib import Path

from generator.commands.plan.values import differences, run_differences, values_of
from generator.kube.workload import documents

ROOT = Path(__file__).parents[3]


def edit_somewhere(value, chance):
    """Changes, removes or adds one entry, at any depth."""
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    key = chance.choice(keys)
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.9:
        edit_somewhere(value[key], chance)
    elif isinstance(value[key], str):
        value[key] += "x"
    elif isinstance(value, dict) and chance.random() < 0.5:
        value["added"] = {"key": "value"}
    elif len(keys) > 1:
        del value[key]


def test_leaving_out_common_parts_changes_no_difference():
    chance, seen = random.Random(1), 0
    for path in sorted(ROOT.glob("rendered/*/workloads/*/job*.yaml")):
        old = documents(path.read_bytes())
        for _ in range(15):
            new = copy.deepcopy(old)
            for _ in range(chance.randint(1, 3)):
                edit_somewhere(new[0]["spec"], chance)
            expected = differences(values_of(old), values_of(new))
            assert run_differences(old, new) == expected
            seen += bool(expected)
    assert seen > 100
