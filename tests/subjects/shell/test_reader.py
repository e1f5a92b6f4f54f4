"""The reader on its own. No text in this file is ever run."""

import gzip
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentguard._subjects.shell.reader import read_shell
from agentguard._subjects.shell.reader.limits import MAX_LENGTH


def last(text, state=None):
    script = read_shell(text, state)
    assert script.problems == ()
    return script.commands[-1]


@pytest.mark.parametrize(
    ("text", "argv"),
    [
        (r"""a 'b c' "d e" f\ g '' $'\x68\151'""", ["a", "b c", "d e", "f g", "", "hi"]),
        ("to\\\nol \\\n x", ["tool", "x"]),
        ("a\n\\b c", ["b", "c"]),
        ("a=$b/c-$d.x tool", ["tool"]),
        ("tool >out one 2>&1 two", ["tool", "one", "two"]),
        ("x='a b'; tool $x \"$x\" ${x}c", ["tool", "a", "b", "a b", "a", "bc"]),
        ('x=(a "b c"); x+=(d); tool "${x[@]}" ${x[1]}', ["tool", "a", "b c", "d", "b", "c"]),
        ("x=; tool $x ${x:-d} ${y:-e} ${x:+f}", ["tool", "d", "e"]),
        (
            "x=a/b.c.d; tool ${x%.*} ${x%%.*} ${x#*/} ${x/b/e} ${x:2:1}",
            ["tool", "a/b.c", "a/b", "b.c.d", "a/e.c.d", "b"],
        ),
        ("tool a{b,c{d,e}} {1..3} {} '{a,b}'", ["tool", "ab", "acd", "ace", "1", "2", "3", "{}", "{a,b}"]),
        ("IFS=:; x=a:b; tool $x", ["tool", "a", "b"]),
        ("tool $(echo a b) `printf %s c` $(date) $NAME/x", ["tool", "a", "b", "c", "…", "…/x"]),
        ("tool $HOME/a ~/b", ["tool", "~/a", "~/b"]),
        ('f() { tool "$2" "$@"; }; f a b', ["tool", "b", "a", "b"]),
        ("x=a; f() { local x=b; }; f; tool $x", ["tool", "a"]),
        ("x=a; (x=b); x=c true; tool $x", ["tool", "a"]),
        ("x=a; check && x=b; tool $x", ["tool", "…"]),
        ("x=a; while check; do tool $x; x=b; done; tool $x", ["tool", "…"]),
        ("grep a$|tool", ["tool"]),
        ("cat <<A <<B; tool x\n1\nA\n2\nB", ["tool", "x"]),
    ],
)
def test_words_expand_as_in_bash(text, argv):
    assert [str(word) for word in last(text).argv] == argv


LINES = [
    "a 2>/dev/null | b | c 'x'",
    "[ -n x ] && a | b |& c > f",
    "x=$(a | b | c)",
    "cat <<E | b | c\nx\nE",
    "if a | b | c; then d; fi",
    "case x in a|b) c | d | e;; esac",
    "export A=1",
    "a # note",
    "a &",
]


@pytest.mark.parametrize("first", LINES)
@pytest.mark.parametrize("gap", ["\n", "\n\n# note\n"])
def test_a_line_reads_the_same_whatever_follows(first, gap):
    for second in LINES:
        whole, *lines = (read_shell(text) for text in (first + gap + second, first, second))
        assert whole.problems == ()
        assert list(map(str, whole.commands)) == [str(each) for line in lines for each in line.commands]


def test_a_span_starts_where_an_assignment_could_stand():
    text = "echo é; ! time -p A=1 tool x > out # note"
    assert text[slice(*last(text).span)] == "A=1 tool x > out"


def test_wrappers_are_commands_too():
    script = read_shell("sudo -u me env A=1 timeout 5 bash -c 'tool x'")
    assert [command.program for command in script.commands] == ["sudo", "env", "timeout", "bash", "tool"]
    assert script.commands[-1].parent.program == "bash"
    assert script.commands[-1].env["A"].text == "1"


@pytest.mark.parametrize(
    ("text", "cwds"),
    [
        ("cd /a; cd b/../c; tool", ["/a/c"]),
        ("cd sub && tool", ["~+/sub"]),
        ("(cd /a); cd /b | true; tool", ["~+"]),
        ("cd; tool", ["~"]),
        ("cd /a; cd /b; cd -; tool", ["/a"]),
        ("pushd /a; popd; tool", ["~+"]),
        ("cd /a || exit; tool", ["/a"]),
        ("cd /a || cd /b; tool", ["/a", "/b"]),
        ("check && cd /a; tool", ["/a", "~+"]),
        ("env -C /a tool", ["/a"]),
        ("ln -s /a link; cd link; tool", ["/a"]),
    ],
)
def test_directories(text, cwds):
    assert sorted(last(text).cwds) == cwds


def test_state_carries_to_the_next_script():
    state = read_shell("cd /a; export A=1; B=2; f() { tool $B; }").state
    command = last("f", state)
    assert (command.cwd, str(command), list(command.env)) == ("/a", "tool 2", ["A"])
    assert command.span == (0, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("python -c 'print(1)'", ("python", "print(1)", True, None)),
        ("python3 - <<'E'\nprint('$a')\nE", ("python", "print('$a')\n", True, None)),
        ('echo "f($X)" | python', ("python", "f(__unknown__)\n", True, None)),
        ("cat > a.py <<E\nx = 1\nE", ("python", "x = 1\n", False, None)),
        ("printf 'x = 1\\n' | tee a.py", ("python", "x = 1\n", False, None)),
        ("psql -h db -c 'SELECT 1'", ("sql", "SELECT 1", True, "postgres")),
        ("mysql -psecret -e 'SELECT 1' db", ("sql", "SELECT 1", True, "mysql")),
        ("sqlite3 -header a.db 'SELECT 1'", ("sql", "SELECT 1", True, "sqlite")),
        ("docker exec -i db psql <<< 'SELECT 1'", ("sql", "SELECT 1\n", True, "postgres")),
    ],
)
def test_program_text_is_handed_on(text, expected):
    assert [(code.language, code.text, code.runs, code.dialect) for code in read_shell(text).code] == [
        expected
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("pip install x " + "$(" * 40, "syntax"),
        ("pip install x $(", "syntax"),
        ("if true; then", "syntax"),
        ("echo 'open", "syntax"),
        ("ls\0", "syntax"),
        ("a" * (MAX_LENGTH + 1), "limit"),
        ("( " * 500 + "a" + " )" * 500, "limit"),
        ("sudo " * 500 + "a", "limit"),
        ("f() { f; }; f", "limit"),
        ("x=aa; " + "x=$x$x; " * 60, "limit"),
        ("echo " + "{a,b}" * 40, "limit"),
        ("a;" * 100_000, "limit"),
        ("a | " * 100_000, "limit"),
        ("cat <<E\nx\nE\n" * 101, "limit"),
        ("$TOOL x", "opaque"),
        ("make-script | sh", "opaque"),
        ('eval "ls $(make-name)"', "opaque"),
        ("/usr/bin/pi? install x", "opaque"),
    ],
    ids=lambda value: value[:30].replace("\0", ""),
)
def test_problems(text, kind):
    assert {problem.kind for problem in read_shell(text).problems} == {kind}


def test_long_chains_and_documents_are_within_the_limits():
    assert len(read_shell(" && ".join(["make"] * 2000)).commands) == 2000
    assert read_shell("cat > a.txt <<'E'\n" + "a line of text\n" * 50_000 + "E").problems == ()


PIECES = (
    "a|pip|install|rm|-r|cd|eval|sh|-c|x=|$x|${|}|{|,|(|)|$(|((|))|[[|]]|`|'|\"|\\|;|;;|"
    "&|&&|<|>|<<|<(|#|!|\n| | | |"
    "if|then|fi|for|in|do|done|case|esac|while|function|f()|xargs|find|-exec|curl|cp|git|é|\ud800"
)


@given(st.lists(st.sampled_from([*PIECES.split("|"), "|"]), max_size=14), st.sampled_from(["", " "]))
def test_any_text_gives_a_script(pieces, gap):
    script = read_shell(gap.join(pieces))
    assert script.problems or all("\0" not in each.program for each in script.commands if each.args)


def test_one_liners_are_read_or_named_as_problems(data):
    with gzip.open(data / "shell/nl2bash.txt.gz", "rt", encoding="utf-8") as lines:
        scripts = [read_shell(line) for line in list(lines)[::10]]
    assert sum(bool(script.problems) for script in scripts) < len(scripts) * 0.03


def test_importing_the_reader_loads_no_parser():
    code = "import sys, agentguard._subjects.shell.reader; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
