"""Policies, rules and results that are malformed or past a limit."""

import pytest

from agentguard import Guard, PolicyError
from agentguard._core.evidence.results import parse
from agentguard._core.policy.cel import compiler


def doubled(first, step):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {step}\n".replace("*", f"*a{n}") for n in range(35)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (doubled("x" * 5000, "[*, *]"), "aliases expand past the limit"),
        (doubled("{? " + "x" * 5000 + " : []}", "[*, *]"), "aliases expand past the limit"),
        ("a: &a [*a]", "past the limit of 40 levels"),
        ("version: 0x" + "f" * 5000, "at most 100 digits"),
        ("version: " + "1:" * 5000 + "1", "at most 100 digits"),
        ("store: &a !!bool maybe", "as a tag"),
        ("store: &a # b\n  !!int ''", "bad value"),
        ("tools: {a: {require: [{that: &a ! args.b}]}}", "as a tag"),
        ("tools: {a: {require: [{that: " + "(" * 40 + "true" + ")" * 40 + "}]}}", "more than 32 levels"),
        ("tools: {a: {require: [{that: 'args.all(k, v, true)'}]}}", "takes other arguments"),
    ],
    ids=range(10),
)
def test_a_policy_is_refused_with_its_line_and_the_cause(write, text, cause):
    with pytest.raises(PolicyError, match=rf"policy\.yaml:\d+: .*{cause}"):
        Guard(write(text))


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [
        ("args.l.all(a, a >= 0 && size(args.l) > 0 && args.l[0] == 0)", True),
        ("args.l.all(a, args.l.all(b, true))", False),
        ("args.l.all(a, a in args.l)", False),
        ("args.l.all(a, !args.s.contains('b'))", False),
        ("cel.bind(a, args.s + args.s, cel.bind(b, a + a, cel.bind(c, b + b, c + c != '')))", False),
    ],
)
def test_a_macro_has_a_limit_on_its_steps(session, monkeypatch, rule, allowed):
    monkeypatch.setattr(compiler, "MAX_STEPS", 1000)
    talk = session(rule)
    for _ in range(3):  # Each decision counts afresh.
        findings = talk.check("drop", {"l": list(range(100)), "s": "a" * 10_000}).findings
        assert [(f.check, "1,000 steps" in f.message) for f in findings] == [("rule.error", True)] * (
            not allowed
        )


def test_replace_cannot_square_a_text(session):
    (finding,) = session("args.s.replace('a', args.s) != ''").check("drop", {"s": "a" * 4000}).findings
    assert (finding.check, "10,000,000 characters" in finding.message) == ("rule.error", True)


def test_a_pattern_does_not_backtrack(session):
    assert session("!args.s.matches('^(a+)+$')").check("drop", {"s": "a" * 5000 + "!"}).verdict == "allow"


@pytest.mark.parametrize(
    "text",
    [
        doubled("x", "[*, *]"),
        doubled("{k: 1}", "{<<: [*, *]}"),
        "a: &a " + "x" * 5000 + "\nb: [" + "*a, " * 500 + "]",
        "a: &a [*a]\nb: 1",
        "a: 1\nb: " + "[" * 100_000,
        "a: !!bool maybe\nb: 1",
        "Db(at=date(99999999999999999999999, 1, 1))",
        'a="' + '\\"' * 200_000,
        "[" * 100_000,
    ],
    ids=range(9),
)
def test_a_result_past_a_limit_or_malformed_stays_text(text):
    assert parse(text) == text.strip()


@pytest.mark.parametrize(
    ("text", "data"),
    [
        (
            "zip: 01234\nat: 10:30\nn: -2\nf: 1.5\nnone: !!int ''",
            {"zip": "01234", "at": "10:30", "n": -2, "f": 1.5, "none": ""},
        ),
        ('{"a": 1}\r\n\r\n{"a": 2}\r\n', [{"a": 1}, {"a": 2}]),
        ('```json\n{"a": "`b`"}\n```\n', {"a": "`b`"}),
        ("```json\n1\n```\n```json\n2\n```", "```json\n1\n```\n```json\n2\n```"),
        ("---\na: 1\n", {"a": 1}),
        ("a: &a [1]\nb: *a", {"a": [1], "b": [1]}),
        ('\ufeff{"a": 1}', {"a": 1}),
    ],
)
def test_results_as_people_write_them(text, data):
    assert parse(text) == data
