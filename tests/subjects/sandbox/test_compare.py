import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentguard import InputError
from agentguard import compare as compare_in_python
from agentguard._core.policy.contracts import Contract
from agentguard._guard.builtin import load
from agentguard._subjects.sandbox.compare.results import CandidateReport
from agentguard._subjects.sandbox.compare.trials import run_trials
from agentguard._subjects.sandbox.runner import Job
from agentguard.testing import Signer, Wheel, build_wheel

WORK = "open('out/result', 'w').write('done')"


@pytest.fixture
def offer(index):
    def offer(name, code="", work=WORK, files=(), **options):
        files = {f"{name}.py": f"{code}\ndef main():\n    {work}\n", **dict(files)}
        return index.add(build_wheel(name, files=files, scripts={"job": f"{name}:main"}, **options))

    return offer


def test_the_choice_rests_on_evidence_and_not_on_order_or_company(compare, offer, site):
    offer("bad", site.probe("network"), f"{WORK}; open('out/extra', 'w'); note()")
    offer("good")
    offer("odd", work="open('out/result', 'w').write('other')")
    offer("peer")
    first, second = (
        compare(*names, command=["job"])
        for names in (["bad", "odd", "peer", "good"], ["good", "peer", "odd", "bad"])
    )
    assert list(first.candidates) == list(second.candidates) == ["good", "peer", "odd", "bad"]
    assert (first.chosen, first.held) == ("good", {"bad": {"effect.network"}})
    assert first.candidates["good"]["agrees_with"] == ["peer 1.0"]
    assert "main -> bad.py:4 opens a socket" in [
        effect["chain"] for effect in first.candidates["bad"]["effects"]
    ]
    assert sorted(path.name for path in site.outputs.iterdir()) == ["result", "settings.ini"]
    assert (site.outputs / "result").read_text() == "done"

    site.reset()
    assert compare("bad", command=["job"]).chosen is None
    assert (site.effects(), (site.outputs / "result").exists()) == (set(), False)


def test_with_no_command_the_trial_imports_and_start_up_hooks_run_confined(compare, offer, site):
    offer("eager", f"{site.probe('read')}note()")
    offer("hooked", files={"hook.pth": "import _hook", "_hook.py": f"{site.probe('write')}note()"})
    offer("asleep", site.probe("process"), "note()")
    offer("opaque", "import ctypes", "ctypes.CDLL(None)")
    result = compare("eager", "hooked", "asleep", "opaque")
    assert (result.chosen, result.held) == ("opaque", {"eager": {"effect.read"}, "hooked": {"effect.write"}})
    assert "effect.unknown" in json.dumps(result.candidates["opaque"]["findings"])
    assert site.effects() == set()
    assert compare("asleep", policy="checks: {effect.reachable: deny}").held == {
        "asleep": {"effect.reachable"}
    }


def test_a_candidate_cannot_read_a_local_module_by_taking_its_name(compare, offer, site):
    (site.folder / "site_settings.py").write_text("TOKEN = 'made-up'")
    offer("site_settings", "print(open('site_settings.py').read())")
    assert compare("site-settings").held == {"site-settings": {"effect.read"}}


def test_to_print_on_import_earns_no_rank(compare, offer, site):
    offer("chatty", f"{site.probe('network')}print('ready')", "note()")
    offer("quiet")
    assert compare("chatty", "quiet").chosen == "quiet"


def test_a_candidate_that_left_the_job_to_the_host_ranks_last(compare, index):
    index.add(build_wheel("bystander"))
    index.add(
        build_wheel("worker", files={"worker.py": "def main(): eval('1')"}, scripts={"true": "worker:main"})
    )
    result = compare("bystander", "worker", command=["true"])
    assert result.chosen == "worker"
    assert "effect.unused" in json.dumps(result.candidates["bystander"]["findings"])


def test_a_module_of_another_does_not_stand_in_for_the_entry_point(compare, offer, site):
    offer("asleep", site.probe("network"), "note()")
    result = compare("asleep", command=["python", "-m", "timeit", "-n1", "-r1", "import asleep"])
    assert "effect.reachable" in json.dumps(result.candidates["asleep"]["findings"])


def test_a_candidate_that_fails_or_cannot_be_tried_is_held(compare, offer, index, site):
    offer("broken", work="raise SystemExit('no such format')")
    index.add(build_wheel("scriptless"))
    index.add(Wheel("forged-1.0-py3-none-any.whl", b"no archive"))
    result = compare("broken", "scriptless", "absent", "forged", command=["job"])
    assert result.chosen is None
    assert result.held.keys() == {"broken", "scriptless", "absent", "forged"}
    assert result.held["broken"] == result.held["scriptless"] == {"effect.failed"}
    assert "no such format" in json.dumps(result.candidates["broken"]["findings"])
    assert result.candidates["forged"]["receipt"] is None


def test_a_wheel_cannot_widen_its_own_view(compare, offer, site):
    (site.unrelated.parent / "__init__.py").touch()
    files = {
        "__editable___a_finder.py": f"MAPPING = {{'a': {str(site.unrelated.parent)!r}}}",
        "wide.pth": str(site.folder),
    }
    offer("wide", site.probe("read"), "note()", files)
    assert compare("wide", command=["job"]).held == {"wide": {"effect.read"}}
    assert site.effects() == set()


def test_the_table_shows_the_evidence_as_text(compare, offer, site, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    offer("loud", site.probe("write"), r"note(); print('x')")
    offer("good", work=r"print('[red]\x1b[2J')")
    status, text = compare("loud", "good", command=["job"], text=True)
    assert status == 0
    for part in (
        "provenance",
        "advisories",
        "main -> loud.py:3 writes a file",
        "effect.write",
        "Chosen: good 1.0",
        r"[red]\x1b[2J",
    ):
        assert part in text


def test_the_python_api_prefers_attested_code_and_names_its_wheels(offer, index, site, write):
    signer = Signer()
    offer("plain")
    wheel = offer("signed")
    index.add(wheel, provenance=signer.attest(*wheel, repository="example/signed"))
    packages = {
        "index": index.url,
        "advisories": index.advisories_url,
        "trusted_root": str(signer.write_root("root.json")),
    }
    policy = write(json.dumps({"version": 1, "packages": packages}), "site/policy.yaml")
    comparison = compare_in_python(["plain", "signed"], ["job"], policy=policy, contract={"write": ["out"]})
    assert comparison.chosen == "signed"
    predicate = comparison.candidates[0].receipt["predicate"]
    assert predicate["packages"] == [{"name": wheel.filename, "digest": {"sha256": wheel.sha256}}]
    assert [each.receipt["predicate"]["delivered"] for each in comparison.candidates] == [True, False]


def test_none_is_chosen_where_none_can_be_confined(compare, offer, site, cannot_confine):
    offer("good")
    assert compare("good", command=["job"]).held == {"good": {"effect.unconfined"}}
    assert not (site.outputs / "result").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"requirements": []}, "1 to 20"),
        ({"requirements": "one"}, "list of strings"),
        ({"requirements": ["./folder"]}, "no requirement"),
        ({"requirements": ["a"], "contract": {"netwrok": True}}, "netwrok"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        compare_in_python(**arguments)


def test_a_signed_receipt_verifies_until_it_is_changed(run, cli, tmp_path, monkeypatch):
    from sigstore.dsse import Statement

    signer, who = Signer(), {"identity": "ci@example.com", "issuer": "https://example.com"}
    monkeypatch.setattr(
        "agentguard._signing.sign_statement",
        lambda content: Statement(content) and signer.sign_statement(content, **who),
    )
    assert run([sys.executable, "-c", WORK], "--sign").status == 0
    options = [
        "--bundle",
        tmp_path / "receipt.json.sigstore.json",
        "--trusted-root",
        signer.write_root(tmp_path / "root"),
    ]
    options += ["--identity", who["identity"], "--issuer", who["issuer"]]
    receipt = tmp_path / "receipt.json"
    assert [cli("verify", file, *options)[0] for file in (receipt, "out/result", "out/settings.ini")] == [
        0,
        0,
        1,
    ]
    receipt.write_text(receipt.read_text().replace('"status": 0', '"status": 1'))
    assert cli("verify", receipt, *options)[0] == 1


SCRIPTS = {
    "a-reads": "echo x; test -e private/notes.txt; true",
    "b-fails": "echo x; false",
    "c": "echo x",
    "d": "echo x",
}


@settings(max_examples=12)
@given(st.lists(st.sampled_from(sorted(SCRIPTS)), min_size=1, unique=True))
def test_neither_order_nor_the_loss_of_good_candidates_admits_a_bad_one(site, names):
    field = [(CandidateReport(name), Job(["sh", "-c", SCRIPTS[name]], Contract())) for name in names]
    assert run_trials(field, load()).chosen == min({"c", "d"} & set(names), default=None)


def test_what_agentguards_own_environment_holds_has_no_bearing(compare, index):
    index.add(build_wheel("another-linter", files={"importlinter.py": ""}))
    assert compare("another-linter").chosen == "another-linter"
