"""Requirements files, projects, locks and environments."""

import subprocess
import sys
import tomllib

import pytest
from packaging.pylock import Pylock

from agentguard._subjects.packages.evidence import archives, pages
from agentguard._subjects.packages.evidence.model import Closure
from agentguard.testing import build_wheel

OLD = {"demo": "1.0", "leaf": "1.0"}


def pylock(*hashes):
    wheels = ", ".join(f"{{path = 'leaf-1.0-py3-none-any.whl', hashes = {each}}}" for each in hashes)
    return f"lock-version = '1.0'\n[[packages]]\nname = 'leaf'\nversion = '1.0'\nwheels = [{wheels}]"


@pytest.fixture(autouse=True)
def wheels(index):
    names = [("demo", "1.0"), ("leaf", "1.0"), ("leaf", "2.0")]
    return [index.add(build_wheel(*each, requires=["leaf"] * (each[0] == "demo"))) for each in names]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_includes_and_constraints_are_followed_however_the_file_was_saved(vet, write, tmp_path, encoding):
    text = "# ours\r\n\r\n-r deep/more.txt\r\nabsent ; python_version < '3'\r\n"
    (tmp_path / "needs.txt").write_bytes(text.encode(encoding))
    write("demo \\\n  >=1  # why\n-c limits.txt\n-r ../needs.txt", "deep/more.txt")
    write("leaf<2\nunused==1", "deep/limits.txt")
    assert vet("-r", "needs.txt").versions == OLD


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("name", "text"), [("needs.txt", "leaf==1.0"), ("pylock.toml", pylock("{}"))])
def test_a_file_with_a_bom_reads(vet, tmp_path, name, text, encoding):
    (tmp_path / name).write_text(f"\ufeff{text}\n# Zoë\n", encoding)
    assert vet("-r", name).versions == {"leaf": "1.0"}


def test_a_file_in_another_encoding_names_the_fix(cli, policy, tmp_path):
    (tmp_path / "needs.txt").write_text("leaf  # Zoë\n", "cp1252")
    status, _, err = cli("vet", "-r", "needs.txt", "--policy", policy())
    assert status == 2 and "Save it as UTF-8" in err


@pytest.mark.parametrize(
    "text",
    [
        pylock(),
        pylock("{}"),
        pylock("{}").replace("'leaf'", "'Leaf'"),
        pylock("{}").replace("version = '1.0'\nwheels", "wheels"),
        pylock("{}, upload-time = '2024-05-15'"),
        pylock("{}") + "\nsdist = {path = 'leaf-1.0.tar.bz2'}",
        "extras = ['Some_Extra']\nenvironments = []\n" + pylock("{}"),
        pylock("{}") + "\n[[packages]]\nname = 'demo'\nversion = '1.0'\nmarker = \"os_name == 'none'\"",
    ],
    ids=range(8),
)
def test_a_lock_reads_without_what_only_the_standard_needs(vet, write, text):
    report = vet("-r", write(text, "pylock.toml"))
    assert (report.versions, report.held) == ({"leaf": "1.0"}, {})


@pytest.mark.parametrize(
    ("origin", "shown"),
    [
        ("vcs = {type = 'git', url = 'file:///own', commit-id = 'abc'}", "`git+file:///own@abc` is not"),
        ("vcs = {url = 'file:///own'}", "`file:///own` is not"),
        ("archive = {path = 'own.zip'}", "/own.zip` is not"),
        ("directory = {path = 'own', editable = true}", "/own` is an editable"),
    ],
)
def test_a_lock_names_what_is_not_from_an_index(vet, write, origin, shown):
    lock = write(f"{pylock()}\n[[packages]]\nname = 'own'\n{origin}", "pylock.toml")
    assert shown in vet("-r", lock).message("package.direct")


@pytest.mark.parametrize(
    "more",
    [b"", b"Author: Zo\xeb\r\n", b"Requires-Python: <3\r\n", b"Content-Type: message/rfc822\r\n"],
)
def test_metadata_reads_as_installers_accept_it(more):
    file = pages._file("demo", {"filename": "demo-1.0-py3-none-any.whl", "url": ""}, None, "")
    headers = (
        "\ufeffName: Demo\r\nVersion: 1.0\r\nRequires-Python: >=3.6.*\r\nRequires-Dist: leaf\r\n  >=1\r\n"
    )
    metadata = archives.parse_metadata(headers.encode() + more + b"\r\nRequires-Dist: prose", file)
    assert (metadata.requires, metadata.requires_python) == (("leaf >=1",), ">=3.6.*")
    with pytest.raises(archives.ArchiveError, match="calls itself Demo other"):
        archives.parse_metadata(f"{headers}Name: other".encode(), file)


def test_a_pinned_hash_binds(vet, write, wheels):
    write(f"leaf==1.0 --hash=sha256:{wheels[1].sha256}", "needs.txt")
    assert vet("-r", "needs.txt").held == {}
    write(f"leaf==1.0 --hash=sha256:{wheels[2].sha256}", "needs.txt")
    assert vet("-r", "needs.txt").held == {"package.hash": "deny"}


def test_an_index_that_a_person_names_is_compared(vet, write, other):
    other.add(build_wheel("leaf", "99"))
    write(f"--extra-index-url {other.url}\nleaf", "needs.txt")
    report = vet("-r", "needs.txt")
    assert (report.versions, report.held) == ({"leaf": "2.0"}, {"package.ambiguous": "ask"})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("needs.txt", "demo\nmy secret words", "needs.txt:2: this is no requirement"),
        ("needs.txt", "--frobnicate x", "not known"),
        ("needs.txt", "demo\n" * 5001, "limit"),
        ("needs.txt", "./a\n" * 5001, "limit"),
        ("needs.txt", "-f a\n" * 5001, "limit"),
        ("needs.txt", "#\n" * 200_001, "limit"),
        ("needs.txt", "demo" + " --pre" * 40_000, "limit"),
        ("needs.txt", "demo==1.0 --hash=sha512:00", "no sha256"),
        ("pylock.toml", pylock("{sha512 = '00'}"), "no sha256"),
        ("pylock.toml", pylock("{}", f"{{sha256 = '{'0' * 64}'}}"), "several files"),
        ("pylock.toml", "lock-version = '2.0'\npackages = []", "version 2.0 is not supported"),
        ("pylock.toml", pylock("{sha256 = 1}"), "must be strings in 'packages[0].wheels[0].hashes'"),
        ("pylock.toml", pylock("{}").replace("leaf-", "other-"), "not consistent with package name"),
        ("pylock.toml", "lock-version = '1.0'\n[[packages]]\nversion = '1'", "lacks 'name'"),
        ("pylock.toml", "lock-version = '1.0'\nrequires-python = '<3'\npackages = []", "another platform"),
        ("pylock.toml", "[", "no valid TOML"),
        ("pyproject.toml", "[project]\ndependencies = 1", "cannot be read"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_read_names_the_cause(cli, policy, write, name, text, cause):
    status, _, err = cli("vet", "-r", write(text, name), "--policy", policy())
    assert status == 2 and cause in err and "secret" not in err


def test_a_lock_is_standard_and_installs_with_uv(cli, policy, vet, env, index, signer, wheels, tmp_path):
    index.add(wheels[0], provenance=signer.attest(*wheels[0], repository="acme/demo"))
    assert cli("lock", "demo", "leaf<2", "--policy", policy())[0] == 0
    demo, leaf = Pylock.from_dict(tomllib.loads((tmp_path / "pylock.toml").read_text())).packages
    assert demo.attestation_identities == [
        {"kind": "GitHub", "repository": "acme/demo", "workflow": "release.yml"}
    ]
    assert leaf.wheels[0].hashes == {"sha256": wheels[1].sha256}
    assert (env.uv("-r", "pylock.toml").returncode, env.installed) == (0, OLD)
    assert vet("pylock.toml").versions == vet("--environment", "--python", env.folder).versions == OLD
    index.add(build_wheel("leaf", files={"leaf.py": "swapped"}))
    assert vet("-r", "pylock.toml").held == {"package.hash": "deny"}


def test_a_project_and_the_lock_that_uv_writes_for_it(vet, write, index):
    project = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\ndependencies = ['demo', 'leaf<2']"
    write(project, "pyproject.toml")
    subprocess.run([sys.executable, "-m", "uv", "lock", "-q"], check=True)
    assert vet("-r", "pyproject.toml").versions == vet("-r", "uv.lock").versions == OLD


def test_a_poetry_lock(vet, write, wheels):
    files = f'[{{file = "{wheels[1].filename}", hash = "sha256:{wheels[1].sha256}"}}]'
    write(
        f'[[package]]\nname = "leaf"\nversion = "1.0"\nfiles = {files}\n[metadata]\nlock-version = "2.1"',
        "poetry.lock",
    )
    assert vet("-r", "poetry.lock").versions == {"leaf": "1.0"}


def test_a_pdm_lock(vet, write, wheels):
    def entry(wheel, more="", key="file"):
        name, version = wheel.filename.split("-")[:2]
        files = f'[{{{key} = "{wheel.filename}", hash = "sha256:{wheel.sha256}"}}]'
        return f'[[package]]\nname = "{name}"\nversion = "{version}"\nfiles = {files}\n{more}\n'

    text = '[metadata]\ngroups = ["default"]\nlock_version = "4.5.0"\n'
    text += entry(wheels[0]) + entry(wheels[0], 'extras = ["all"]') + entry(wheels[1], key="url")
    text += entry(wheels[2], "marker = \"python_version < '3'\"")
    report = vet("-r", write(text, "pdm.lock"))
    assert (report.versions, report.held) == (OLD, {})
    write(text.replace(wheels[1].sha256, "0" * 64), "pdm.lock")
    assert vet("pdm.lock").held == {"package.hash": "deny"}
    write(text + '[[package]]\nname = "own"\ngit = "file:///own"\nrevision = "abc"', "pdm.lock")
    assert "git+file:///own@abc" in vet("pdm.lock").message("package.direct")


def test_a_script_block_is_found_after_many_that_never_close(vet, write):
    text = "# /// script\n" * 50_000 + "\n# /// script\n# dependencies = ['leaf']\n# ///\n"
    assert vet("-r", write(text, "script.py")).versions == {"leaf": "2.0"}


def test_another_environment_is_read_and_never_run(vet, write, index, tmp_path):
    write("version = 3.9.2", "old/pyvenv.cfg")
    write(f"#!/bin/sh\ntouch {tmp_path}/ran", "old/bin/python").chmod(0o755)
    index.add(build_wheel("demo", requires=["leaf; python_version < '3.10'"]))
    assert list(vet("demo", "--python", "old").versions) == ["demo", "leaf"]
    assert list(vet("demo").versions) == ["demo"] and not (tmp_path / "ran").exists()


def test_a_logged_closure_keeps_its_wheelhouse_as_shelf():
    closure = Closure.model_validate({"shelf": "/cache/a.shelf"})
    assert closure.wheelhouse == "/cache/a.shelf"
    assert closure.model_dump(exclude_defaults=True) == {"shelf": "/cache/a.shelf"}
