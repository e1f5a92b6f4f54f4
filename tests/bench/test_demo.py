import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import uv

ROOT = Path(__file__).parents[2]


def check(out):
    missing, twin, same_name, signed, forged = (
        scene.split("with the guard") for scene in out.split("\n\n")[1:]
    )
    assert (
        "Looked up" not in missing[0]
        and "Looked up staging" in missing[1]
        and "Dropped staging" in missing[1]
    )
    assert "Dropped orders" in twin[0] and "Dropped" not in twin[1] and "Refused: Something still" in twin[1]
    assert "impostor got" in same_name[0] and "team's mailer" in same_name[1]
    assert all("Installed acme_reports" in side for side in signed)
    assert "Installed acme_charts" in forged[0] and "Installed" not in forged[1] and "[package." in forged[1]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    project, environment = tmp_path / "project", tmp_path / "environment"
    shutil.copytree(ROOT / "agentguard", project / "agentguard", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, project)
    venv.create(environment, symlinks=True)
    python = environment / "bin/python"
    # The dependencies come from this environment, so that nothing is downloaded.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=project, check=True)
        target = next(project.glob("dist/*.whl"))
    else:
        for command in (
            "init -q",
            "add .",
            "-c user.name=test -c user.email=test@example.com commit -qm Test",
        ):
            subprocess.run(["git", *command.split()], cwd=project, check=True)
        target = f"git+{project.as_uri()}"
    options = ["--no-index", "--no-deps", "--no-cache", "--no-build-isolation", "--python", python]
    subprocess.run([uv.find_uv_bin(), "pip", "install", *options, target], check=True)
    shutil.rmtree(project)

    check(subprocess.check_output([environment / "bin/agentguard", "demo"], text=True))


def test_the_langchain_app_runs():
    out = subprocess.check_output([sys.executable, ROOT / "integrations/langchain/app.py"], text=True)
    assert "Refunded A1." in out and "Refunded C3." in out and "Refunded B2." not in out
    assert "A large refund needs a second look." in out
