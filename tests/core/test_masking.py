import json

import pytest

from agentguard import Guard


@pytest.fixture
def logged(tmp_path):
    def logged(result):
        Guard("none", log=tmp_path / "log").session().observe("read", {}, result)
        return json.loads((tmp_path / "log").read_text().splitlines()[-1])["result"]

    return logged


@pytest.mark.parametrize(
    "result",
    [
        {"secrets": {"db": "hunter"}},
        {"token": {"value": "hunter", "expires": 5}},
        {"env": [{"name": "DB_PASSWORD", "value": "hunter"}]},
        "PGPASSWORD=hunter psql",
        'password = "my_hunter"',
        "password=hunter(2)",
        "password=hunter(two)2",
        "password: top.hunter",
    ],
)
def test_a_secret_is_masked(result, logged):
    assert "hunter" not in str(logged(result))


@pytest.mark.parametrize(
    "result",
    [
        {"secrets": [{"name": "db", "rotated": "2030-01-01"}]},
        {"authorization": {"status": "captured"}},
        {"name": "region", "value": "north"},
        'api_key = "YOUR_KEY"',
        "api_key: your-api-key-here",
        'token = "<token>"',
        'password: "${DB_PASSWORD}"',
        'password = os.environ["X"]',
        "password = getpass()",
        "token: Optional[str] = None",
        "Client(api_key=api_key, token=self.token)",
    ],
)
def test_placeholders_code_and_facts_about_a_secret_stay(result, logged):
    assert logged(result) == result


@pytest.mark.parametrize(
    ("tool", "args"), [("get_secret", {"name": "db"}), ("get_env", {"name": "DB_PASSWORD"})]
)
@pytest.mark.parametrize("result", ["plain-words-42", '{"value": "plain-words-42"}'])
def test_a_secret_that_was_asked_for_by_name_is_masked(tool, args, result, tmp_path):
    Guard(log=tmp_path / "log").session().observe(tool, args, result)
    assert "[masked:" in (text := (tmp_path / "log").read_text()) and "plain-words" not in text
