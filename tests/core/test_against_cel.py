"""Our evaluator against the CEL library on complete data, and against itself on incomplete data."""

import json

from cel_expr_python import cel
from cel_expr_python.ext import ext_strings
from hypothesis import given, settings
from hypothesis import strategies as st

from agentguard._core.policy.cel import DataOrigin, EvaluationError, Expression, Unknown, lift

LIBRARY = cel.NewEnv(variables={"db": cel.Type.DYN}, extensions=[ext_strings.ExtStrings()])
INTS, TEXTS = st.integers(-3, 3), st.sampled_from(["", "a", "ab", "Ab c", "é"])
TIMES = st.sampled_from(["2024-05-15T15:00:00-05:00", "2024-05-15T20:00:00Z", "2023-12-31T23:59:59.5+01:00"])
RECORDS = st.fixed_dictionaries(
    {
        **dict.fromkeys("pq", st.booleans()),
        **dict.fromkeys("mn", INTS),
        **dict.fromkeys("st", TEXTS),
        **dict.fromkeys("uv", TIMES),
        "l": st.lists(INTS, max_size=3),
        "rows": st.lists(st.fixed_dictionaries({"k": INTS}), max_size=3),
    }
)
# Division is left out: ours does not truncate, since JSON does not tell 7 from 7.0.
# So is the order of text with digits, which ours takes by value.
FORMS = {
    "B": "db.p;db.q;true;false;!B;(B && B);(B || B);(B ? B : B);B == B;I == I;I != I;I < I;I <= I;I > I;I >= I;"
    "S == S;db.s < db.t;L == L;L != L;I in L;S in [S, S];S in {'a': 1};S.contains(S);S.startsWith(S);S.endsWith(S);"
    "S.matches('^a.?$');has(db.m);'m' in db;L.all(x, x > I || B);L.exists(x, x == I && B);L.exists_one(x, x < I);"
    "db.rows.all(r, r.k != I);T < T;T == T;T - T > duration('1h')",
    "I": "db.m;db.n;0;2;db['m'];I + I;I - I;I * I;I % I;-I;size(S);L.size();L[I];(B ? I : I);S.indexOf(S);"
    "int(string(I));T.getHours('Europe/Paris');T.getDayOfWeek();{'a': I}.a",
    "S": "db.s;db.t;'a';'';S + S;string(I);S.lowerAscii();S.trim();S.replace('a', S);(B ? S : S)",
    "L": "db.l;db.l;[1];[I, I];L + L;L.filter(x, x > I);L.map(x, x * I);L.map(x, B, x);db.rows.map(r, r.k)",
    "T": "timestamp(db.u);timestamp(db.v);timestamp(db.u);timestamp(db.v);T + duration('90m')",
}


@st.composite
def expressions(draw, kind="B", depth=3):
    forms = FORMS[kind].split(";")
    form = draw(st.sampled_from(forms if depth else forms[: 3 if kind == "L" else 4]))
    parts = [
        f"({draw(expressions(letter, depth - 1))})" if letter in FORMS and not after.isalpha() else letter
        for letter, after in zip(form, form[1:] + " ", strict=True)
    ]
    return "".join(parts)


def ours(text, record):
    try:
        return Expression(text).test({"db": lift(record, ("db",), DataOrigin())})
    except (EvaluationError, ValueError):
        return "error"


@settings(max_examples=500)
@given(expressions(), RECORDS)
def test_complete_data_gets_the_librarys_answer(text, record):
    result = LIBRARY.compile(text).eval(data={"db": record})
    try:
        Expression(text)
    except ValueError as error:  # We refuse at load a constant part that always fails, such as [1][2].
        assert "no element" in str(error) or "zero" in str(error)
        return
    expected = "error" if result.type().name() == "ERROR" else result.plain_value()
    assert ours(text, record) == expected, json.dumps(record)


@settings(max_examples=400)
@given(expressions(), RECORDS, st.sets(st.sampled_from([*"pqmnstuvl", "rows"]), min_size=1, max_size=4))
def test_an_answer_without_some_fields_is_the_answer_with_them(text, record, hidden):
    partial = ours(text, {key: value for key, value in record.items() if key not in hidden})
    if isinstance(partial, Unknown):
        assert partial.gaps
        assert {gap.path[1] for gap in partial.gaps} <= hidden
    else:
        assert ours(text, record) in (partial, "error")
