import pytest

from agentguard import Guard
from agentguard._core import Call
from agentguard._core.policy.tools import Tool
from agentguard._subjects.tools.payloads import effect_of_payloads, payloads_of


@pytest.mark.parametrize(
    ("tool", "args", "kinds"),
    [
        ("bash", {"command": "it's"}, "shell"),
        ("run_terminal_cmd", {"command": "frobnicate"}, "shell"),
        ("execute", {"command": "frobnicate now"}, "shell"),
        ("run_command", {"command": "pip install x " + "$(" * 40}, "shell"),
        ("pods_exec", {"command": ["rm", "-rf", "/data"]}, "shell"),
        ("remote_command", {"command": "uptime"}, "shell"),
        ("start_process", {"command": "FOO=1 pip install x"}, "shell"),
        ("run_code", {"language": "bash", "code": "ls"}, "shell"),
        ("run", {"command": "play Don't Stop Me Now"}, ""),
        ("run_command", {"command": "play Help! (Remastered)"}, ""),
        ("player_command", {"command": "skip"}, ""),
        ("player_command", {"command": "find Guns N' Roses"}, ""),
        ("music", {"command": "queue AC/DC"}, ""),
        ("str_replace_editor", {"command": "view", "path": "a"}, ""),
        ("execute_sql", {"query": "anything"}, "sql"),
        ("read_query", {"query": "-- all\nselect * from t"}, "sql"),
        ("db", {"statements": ["DROP TABLE t"]}, "sql"),
        ("run_query", {"query": "{ user { id } }"}, ""),
        ("search_postgres_docs", {"query": "drop table syntax"}, ""),
        ("web_search", {"query": "delete from cart"}, ""),
        ("Python_REPL", {"query": "1"}, "python"),
        ("execute_code", {"code": "1"}, "python"),
        ("execute_ipython_cell", {"code": "a != b\n!ls\n%pip install x"}, "python shell shell"),
        ("node_repl", {"code": "1"}, ""),
        ("redeem", {"code": "SPRING10"}, ""),
    ],
)
def test_guess(tool, args, kinds):
    assert [payload.language for payload in payloads_of(Call(tool, args), Tool())] == kinds.split()


def test_a_misspelt_argument_in_the_policy_switches_nothing_off():
    assert payloads_of(Call("execute_sql", {"query": "x"}), Tool(sql="querry"))[0].argument == "query"


def test_a_notebook_s_shell_commands_are_checked():
    decision = Guard().session().check("jupyter", {"code": "import os\n!rm -rf /etc"})
    assert "shell.destroy" in {finding.check for finding in decision.findings}


@pytest.mark.parametrize(
    ("query", "effect"),
    [
        ("SELECT now()", "read"),
        ("SELECT refund(1)", "write"),
        ("SELECT 1; UPDATE t SET a = 1 WHERE b = 2", "write"),
        ("WITH d AS (DELETE FROM t WHERE a = 1) SELECT 1", "destroy"),
        ("CALL p()", "execute"),
    ],
)
def test_sql_has_the_effect_of_its_statements(query, effect):
    assert effect_of_payloads(payloads_of(Call("sql", {"query": query}), Tool())) == effect
