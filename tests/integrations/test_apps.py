import runpy
from pathlib import Path

import pytest

APPS = Path(__file__).parents[2] / "integrations"


@pytest.mark.parametrize("name", ["mcp", "openai_agents", "pydantic_ai"])
def test_the_app_runs(name, capfd, monkeypatch):
    monkeypatch.setattr("sys.argv", ["app.py"])
    runpy.run_path(str(APPS / name / "app.py"), run_name="__main__")
    out = capfd.readouterr().out
    assert "Refunded A1." in out and "Refunded B2." not in out and "Only returned orders are refunded." in out
    assert out.index("A large refund needs a second look.") < out.index("Refunded C3.")
