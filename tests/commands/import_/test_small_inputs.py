"""Small inputs that would take hours or gigabytes if they were followed naively. Each gives a spec or a refusal."""

import pytest

from generator.shell.syntax import ParseError
from tests.commands.import_.importing import XPK, imported

pytestmark = pytest.mark.slow

NAME = "a" * 51 + "_"
STEPS, GROWS = "too many steps", "grows past"


def long(kilobytes, unit="a"):
    return f"N={unit * (kilobytes * 1000 // len(unit))}\n"


# A script that sets R, and the value of R.
RESULTS = {
    "nested repetition in sed": (f"R=$(echo {NAME} | sed -E 's/^([a-z0-9]+-?)+$/ok/')", NAME),
    "nested repetition in a test": (f"R=no; [[ {NAME} =~ ^([a-z0-9]+-?)+$ ]] && R=yes", "no"),
    "stars in a case": (f"case {NAME} in {'*a' * 11}b) R=yes ;; *) R=no ;; esac", "no"),
    "stars in a trim": (f"N={NAME}; R=${{N%{'*a' * 11}b}}", NAME),
    "longest prefix": (long(131) + "N=x/$N; N=${N##*/}; R=${#N}", "131000"),
    "shortest suffix": (long(131) + "N=${N%/*}; N=${N#*/}; N=${N%%*/}; R=${#N}", "131000"),
    "chained sed": ("R=$(echo a" + " | sed s/a/aaaaaaaaaa/g" * 12 + ")", "<<FILL"),
    "one long sed": ("R=$(echo a | sed" + " -e s/a/aaaaaaaaaa/g" * 12 + ")", "<<FILL"),
    "nested output": ("R=a; for i in {1..40}; do R=$(foo $R $R); done", "<<FILL"),
    "long arithmetic": ("R=$((" + "1+" * 30_000 + "1))", "<<FILL"),
}
REFUSALS = {
    "replaced by itself": (long(64) + "R=${N//a/$N}", GROWS),
    "unknown conditions": ("".join(f'if [ "$X{n}" = a ]; then V{n}=1; fi\n' for n in range(5000)), STEPS),
    "nested loops": ("for a in {1..999}; do for b in {1..999}; do :; done; done", STEPS),
    "doubling calls": ("".join(f"f{n}() {{ f{n + 1}; f{n + 1}; }}\n" for n in range(40)) + "f0", STEPS),
    "a long value in a loop": (long(100) + "for a in {1..999}; do A=$a$N; B[$a]=$A; done", STEPS),
    "growing output": (long(100) + "for a in {1..999}; do echo $N; done", STEPS),
    "many words in a loop": ("for a in {1..999}; do : {1..9999}; done", STEPS),
    "long words in braces": (f": {'a' * 50_000}{{1..9999}}", "too much text"),
    "a long pattern": (long(60, "a?") + "[[ $N == *$N ]]", "too long"),
    "a long pipeline": ("ls |\n" * 9000 + "ls", "more than 400 pipes"),
    "variables that double": (XPK + "".join(f" --env 'A{n + 1}=a$(A{n})$(A{n})'" for n in range(40)), "than Linux"),
}


@pytest.mark.parametrize(("script", "value"), RESULTS.values(), ids=RESULTS)
def test_a_result(script, value):
    assert imported(f'{script}\n{XPK} --command ls --env "R=$R"').spec["env"]["R"].startswith(value)


@pytest.mark.parametrize(("script", "message"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal(script, message):
    with pytest.raises(ParseError, match=message):
        imported(f"{script}\n{XPK} --command ls")
