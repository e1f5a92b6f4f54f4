"""Each text in a call is parsed once, from its decision to its entry in the history."""

import ast
import json
from collections import Counter
from uuid import uuid4

import pytest
import sqlglot
import tree_sitter

from agentguard import Guard
from agentguard._core.parses import ParseCache

BOM = "\ufeff"
POLICY = """
version: 1
tools:
  bash: {require: [{that: "size(shell.commands) > 0", because: Rules read it too.}]}
  run_python: {require: [{that: "size(python.imports) < 9", because: Rules read it too.}]}
  run_sql: {require: [{that: "size(sql.tables) < 9", because: Rules read it too.}]}
"""


@pytest.fixture
def parses(monkeypatch):
    """How often each parser has been given each text."""
    counts = Counter()
    parse_python, shell_parser, tokenize = ast.parse, tree_sitter.Parser, sqlglot.Tokenizer.tokenize

    def count_python(source, *args, **kwargs):
        counts["python", source] += 1
        return parse_python(source, *args, **kwargs)

    def count_sql(tokenizer, text, **kwargs):
        counts[type(tokenizer.dialect).__name__, text] += 1
        return tokenize(tokenizer, text, **kwargs)

    class CountingParser:
        def __init__(self, language):
            self.parser = shell_parser(language)

        def parse(self, source):
            counts["shell", source.decode()] += 1
            return self.parser.parse(source)

    monkeypatch.setattr(ast, "parse", count_python)
    monkeypatch.setattr(tree_sitter, "Parser", CountingParser)
    monkeypatch.setattr(sqlglot.Tokenizer, "tokenize", count_sql)
    return counts


@pytest.mark.parametrize(
    ("tool", "argument", "text", "parsers"),
    [
        ("bash", "command", "cat NAME.py | wc -l", {"shell"}),
        ("device", "command", "ls -l NAME.py", {"shell"}),
        ("bash", "command", "cat > NAME.py <<END\nprint('NAME')\nEND\npython NAME.py", {"shell", "python"}),
        ("bash", "command", "psql -c 'SELECT a FROM NAME'", {"shell", "Postgres"}),
        ("run_python", "code", "import subprocess\r\nsubprocess.run(['ls', 'NAME'])", {"shell", "python"}),
        ("run_python", "code", "%time x = 1\nprint('NAME')", {"python"}),
        ("run_sql", "query", "SELECT a FROM NAME /* all */", {"Postgres", "MySQL", "SQLite"}),
    ],
)
def test_a_text_is_parsed_once(tool, argument, text, parsers, parses, tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    session = Guard(tmp_path / "policy.yaml").session()
    name = f"n{uuid4().hex}"
    args = {argument: text.replace("NAME", name)}
    session.check(tool, args)
    session.observe(tool, args, "done")
    session.check("bash", {"command": "true"})  # Later calls read the history.
    session.check("run_python", {"code": "pass"})
    own = {(parser, source): count for (parser, source), count in parses.items() if name in source}
    assert {parser for parser, _ in own} == parsers
    assert set(own.values()) == {1}


def test_a_decision_leaves_nothing_for_the_next_to_see():
    session = Guard().session()
    calls = [
        ("bash", {"command": "rm -rf data"}),
        ("bash", {"command": "cd /etc"}),
        ("run_python", {"code": "%time x = 1\nrun(command)\neval(text)"}),
        ("run_python", {"code": "from os import system as run"}),
    ]
    first, second = ([session.check(*call).findings for call in calls] for _ in range(2))
    assert first == second


@pytest.mark.parametrize(("length", "others"), [(10, 1000), (100_000, 3)])
def test_the_cache_is_bounded_in_number_and_in_length(length, others):
    parsed = []
    parse = ParseCache(parsed.append)
    texts = [str(number).ljust(length) for number in range(others + 1)]
    for text in (*texts, texts[-1], texts[0]):
        parse(text)
    assert parsed == [*texts, texts[0]]


NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": ["eval(text)"]}]})


@pytest.mark.parametrize(
    ("tool", "args", "check"),
    [
        ("run_sql", {"query": BOM + "DELETE FROM orders"}, "sql.unbounded"),
        ("run_python", {"code": BOM + "eval(text)"}, "code.eval"),
        ("run_python", {"code": BOM + "if eval(text):"}, "code.eval"),
        ("run_python", {"code": BOM + "import shutil\nshutil.rmtree('/etc')"}, "shell.destroy"),
        ("write_file", {"path": "a.ipynb", "content": BOM + NOTEBOOK}, "code.eval"),
    ],
)
def test_text_after_a_byte_order_mark_is_checked(tool, args, check):
    assert check in {finding.check for finding in Guard().session().check(tool, args).findings}
