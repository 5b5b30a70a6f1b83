"""Where a script leaves nothing open, the import must see the very words that Bash passes to xpk."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generator.commands.import_ import scripts
from generator.commands.import_.xpk.flags import subcommand

pytestmark = pytest.mark.slow

RECORDER = r"""xpk() { printf '%s\0' "$@" >&3; printf '\1' >&3; }; exec 3>&1 1>/dev/null"""

# Each `X` is a call of xpk.
STORIES = r"""
A=1 B="two words"; X $A $B "$B" '$B' \$B "\$B" a\ b "" ''
--
A=gs://b; B=run; X $A/$B.x ${A}/${B}_1 "$A/$B.x" $A$B$A
--
X --a=1 \
  --b "two \
lines" \
\
  --c
--
X a # b
X a#b "#c" $#
--
E=; X "${U:-d e}" ${U:-d e} ${U:-"d e"} "${U:-'q'}" "${U:-${V:-deep}}" "${E:-x}" ${W:=set} $W "${W:+on}"
--
: "${A:=1}"; : ${B:="x y"}; export C="${C:-$A}"; X $A "$B" $C
--
N=my_Long_name.tar.gz; X ${N//_/-} ${N/_/-} ${N%.*} ${N%%.*} ${N#*_} ${N##*_} ${N^^} ${N,,} ${#N} ${N:3:4} ${N: -2}
--
N=a/b/c; X ${N//\//-} "${N//[^a-z]/}" ${N/#a/z} ${N/%c/z} ${N%/} ${N^}
--
F=(--a=1 "--b=two words"); F+=(--c); X "${F[@]}" ${F[@]} "${F[*]}" ${#F[@]} "${F[1]}" "${F[-1]}" "${F[@]:1}"
--
F=(
  --a=1  # why
  # --gone
  --b 'x y'
)
X "${F[@]}"
--
F=(); X a "${F[@]}" b ${F[@]+"${F[@]}"}
--
declare -A T=([small]=v5e-8 [big]=v5p-128); S=big; X "${T[$S]}" ${T[small]}
--
S="a=1"; S+=" b=2"; S="$S c=3"; X $S "$S"
--
cmd="X --command='echo \"hi there\" && ls' --n=\"a b\""; eval $cmd
--
Q="'\"'\"'a b'\"'\"'"; cmd="X --command='export F=${Q} && go'"; eval "${cmd}"
--
cmd=(X --a "b c"); "${cmd[@]}" --d
--
RUN="X --a"; $RUN --b
--
X $((2 * 8)) $((7 / 2)) $((-7 % 3)) $((1 << 4)) $((2 ** 10)) $((3 > 2 ? 10 : 20)) $(( (1 + 2) * 3 )) $((0x10))
--
N=4; ((N++)); ((N *= 2)); let N=N+1; X $N $((N * $N))
--
X "$(printf '%.5s-%03d' abcdefgh 7)" $(echo a_b | tr _ -) `echo old` "$(basename /a/b.sh .sh)" $(dirname /a/b)
--
X "$(echo "a  $(echo "b  c")")" $(echo v5p-128 | cut -d- -f2) "$(echo ABC | tr '[:upper:]' '[:lower:]')"
--
M=llama3.1_8b; X $(echo $M | sed 's/[._]/-/g') $(echo "$M" | sed -e 's|llama|l|') $(echo -n $M | head -c 5)
--
X $'a\tb\n' $'it\'s' "it's" 'say "x"' "a\b" "a\\b" a\\b
--
X {a,b}c x{1..3} "{a,b}" '{"k":1,"l":2}' {} a{b}c
--
for s in 1 2; do for t in a "b c"; do X $s "$t"; done; done
--
for ((i = 0; i < 3; i++)); do [ $i = 1 ] && continue; X $i; done
--
for i in $(seq 2 2 8); do if (( i > 4 )); then break; fi; X $i; done
--
i=0; while [ $i -lt 2 ]; do X $i; i=$((i + 1)); done
--
while read -r a b; do X $a "$b"; done <<EOF
one two three
four five
EOF
--
T=v6e-16; case $T in v5*) X five;; v6e-8|v6e-16) X six;; *) X other;; esac
--
A=1; if [ "$A" = 2 ]; then X a; elif [[ $A == 1 && -n $A ]]; then X b; else X c; fi
--
A=abc; [[ $A =~ ^a.c$ ]] && X yes || X no; [ -z "$A" ] && X empty; test "$A" != abc || X same
--
T=v5p-128; if [[ $T =~ ^(v5p)-([0-9]+)$ ]]; then X ${BASH_REMATCH[1]} ${BASH_REMATCH[2]}; fi
--
S=false; if $S; then X a; else X b; fi; if ! $S; then X c; fi
--
go() { local n=$1; shift; X --workload=$n "$@"; }; n=outer; go a --x "y z"; go b; X $n
--
function name { echo "$1-run"; }; X "$(name a)"
--
f() { [ "$1" = a ] && return 0; return 1; }; if f b; then X no; else X yes; fi
--
set -- --size 8 --fast
while [[ $# -gt 0 ]]; do case "$1" in --size) S="$2"; shift 2;; --fast) F=1; shift;; esac; done; X $S $F
--
set -- A=1 B=x; for a in "$@"; do IFS='=' read -r k v <<< "$a"; export "$k"="$v"; done; X $A $B
--
A=1; (A=2; X $A); { A=3; }; X $A; A=4 true; X $A again
--
printf '%s\n' a b | while read -r n; do X $n; done
--
N=1; C=$(cat <<EOF
python3 a.py \
  n=$N \$HOME "q"
EOF
); X "$C"
--
C=$(cat <<'EOF'
echo $HOME (it is) \
 kept
EOF
)
X "$C"
--
read -r -d '' C <<- EOM
	a=1
	b=2
EOM
X "$C" $C
--
X a 2>&1 | cat > /dev/null; X b > /dev/null; X c &
wait
--
X a && X b; X c || exit 1; exit 0; X never
--
V=A; A=deep; X ${!V}; unset A; X "${A:-gone}"
--
printf -v P '%s=%s ' a 1 b 2; X $P $(printf '%c%3c' 65 abc)
--
IFS=, read -ra L <<< "a,b c,d"; X "${L[@]}"; X "$(IFS=+; echo "${L[*]}")"
--
L=a,b; IFS=,; for x in $L; do X $x; done
--
IFS=$'\n\t'; A="a b"; L=(c d); X $A "${L[@]}"; unset IFS; X $A
--
mapfile -t L <<< $'a b\nc'; X "${L[@]}"
--
readonly A=1; declare -r B=2; export C=3 D="4 5"; X $A $B $C "$D"
--
X é "naïve ✓" --größe=1
--
time X a
--
retry() { "$@"; }; retry X --a "b c"
--
run() { echo "+ $*"; eval "$(printf '%q ' "$@")"; }; run X --command "a 'b' \$c"
--
X --command "python3 -c \"print('a')\" && echo \$HOME; x=\$(date)"
--
A=x; X --command='echo '"$A"' '\''q'\'''
--
A=1; X "$A"b "$" a$ "${A}$" $1 "$A-$A" $A:$A $A.$A
""".strip("\n").split("\n--\n")


def by_bash(script):
    done = subprocess.run(["bash", "-c", f"{RECORDER}\n{script}"], capture_output=True, env={"PATH": "/usr/bin:/bin"})
    return [tuple(call.split("\0")[:-1]) for call in done.stdout.decode().split("\1")[:-1]]


def by_import(script):
    return [tuple(subcommand(call.words)) for call in scripts.calls(script, None, {}, [])]


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story[:40])
def test_the_words_are_those_of_bash(story):
    script = "set --\n" + story.replace("X ", "xpk workload create ") + "\n"
    expected = by_bash(script)
    assert expected
    assert by_import(script) == expected


INSIDE = st.sampled_from(["a", " ", "$A", "${B}", "\\$", '\\"', "\\\\", "\\n", "'", "\\\n", "${U:-u v}", "#", ";", "/"])
PIECES = st.one_of(
    st.sampled_from(["a", "=", "/", ".", "-", "$A", "$B", "${B}", "\\ ", "\\'", "\\\n", "${B// /_}", "$(echo $B)"]),
    st.lists(INSIDE, max_size=4).map(lambda parts: '"' + "".join(parts) + '"'),
    st.text('a $"\\#;(', max_size=4).map(lambda text: f"'{text}'"),
)


@settings(max_examples=200)
@given(st.lists(st.lists(PIECES, min_size=1, max_size=4).map("".join), min_size=1, max_size=4))
def test_any_mix_of_quotes_and_variables(words):
    script = f"A=1; B=' x  y'; Aa=2 Ba=3\nxpk workload create {' '.join(words)} end\n"
    assert by_import(script) == by_bash(script)


@pytest.mark.parametrize(
    "start",
    [
        "export A=1; B=2; bash tools/go.sh 'x y' z",
        "A=1 ./tools/go.sh x; tools/go.sh y",
        "set -a; A=1; set +a; B=2; sh -e tools/go.sh x",
        "declare -x A=1; f() { exec bash tools/go.sh $1; }; f x",
        "for A in 1 2; do export A; bash tools/go.sh x || exit; done; xpk workload create ${C:-gone} $#",
    ],
)
def test_a_started_script_gets_what_bash_gives_it(tmp_path, monkeypatch, start):
    monkeypatch.chdir(tmp_path)
    go, script = tmp_path / "tools/go.sh", f"set --; {start}\n"
    go.parent.mkdir()
    go.with_name("env.sh").write_text("C=3")
    go.write_text('#!/bin/sh\n. "$(dirname "$0")/env.sh"\nxpk workload create "${A:-a}" "${B:-b}" $C "$@"; exit 0\n')
    (xpk := tmp_path / "xpk").write_text("#!/bin/sh\nprintf '%s\\0' \"$@\"; printf '\\1'")
    for each in go, xpk:
        each.chmod(0o755)
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env={"PATH": f"{tmp_path}:/bin"})
    expected = [tuple(call.split("\0")[:-1]) for call in done.stdout.split("\1")[:-1]]
    assert expected
    assert by_import(script) == expected


NUMBERS = st.sampled_from(["0", "1", "2", "7", "010", "0x1f", "10#08", "N"])
SIGNS = st.sampled_from(["||", "&&", "|", "^", "&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*"])
EXPRESSIONS = st.recursive(
    NUMBERS,
    lambda inner: st.one_of(
        st.tuples(st.sampled_from("!~-"), inner).map(" ".join),
        st.tuples(inner, SIGNS, inner).map(" ".join),
        st.tuples(inner, inner, inner).map(lambda parts: "({} ? {} : {})".format(*parts)),
        st.tuples(inner, st.sampled_from(["** 2", "/ 3", "% 3", "<< 2 | 0", ">> 1 | 0"])).map(" ".join),
    ),
)


@given(st.lists(EXPRESSIONS, max_size=8))
def test_arithmetic(expressions):
    words = " ".join(f"$(({expression}))" for expression in ["!0 + 1", "-2 ** 2", "6 & 2 == 2", *expressions])
    printed = subprocess.run(["bash", "-c", f"N=5; echo {words}"], capture_output=True, text=True, check=True).stdout
    (call,) = scripts.calls(f"N=5; xpk workload create {words}", None, {}, [])
    assert list(call.words[3:]) == printed.split()
