import hashlib
import json
from importlib import resources
from urllib.parse import quote

import pytest
from sigstore.models import STAGING_TUF_URL

from agentguard.testing import Signer

BEACON = (
    "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon"
    "/.github/workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main"
)
GITHUB = "https://token.actions.githubusercontent.com"
WHO = {"identity": "release@example.com", "issuer": "https://issuer.example"}


@pytest.fixture
def verify(cli):
    def verify(file, bundle, identity, issuer, root=None):
        pinned = ["--trusted-root", root] if root else []
        return cli("verify", file, "--bundle", bundle, "--identity", identity, "--issuer", issuer, *pinned)[0]

    return verify


def test_every_conformance_case_gets_its_expected_result(data, verify):
    folder = data / "provenance/conformance"
    cases = json.loads((data / "provenance/expected.json").read_text())["conformance"]
    results, expected = {}, {}
    for case in cases:
        files = {path.name: path for path in (folder / case["case"]).iterdir()}
        identity = files["identity"].read_text().strip() if "identity" in files else BEACON
        issuer = files["issuer"].read_text().strip() if "issuer" in files else GITHUB
        artifact = files.get("artifact", folder / "a.txt")
        status = verify(
            artifact, files["bundle.sigstore.json"], identity, issuer, files.get("trusted_root.json")
        )
        results[case["case"]], expected[case["case"]] = status, {"ok": 0, "fail": 1}[case["expected"]]
    assert len(results) >= 65
    assert results == expected


def test_real_bundles_and_attestations_verify_only_for_their_file_and_signer(data, verify):
    staging = resources.files("sigstore._store") / quote(STAGING_TUF_URL, safe="") / "trusted_root.json"
    cases = json.loads((data / "provenance/expected.json").read_text())["cases"]
    for case in cases:
        if "provenance" in case:
            case |= {key: cases[6][key] for key in ("identity", "issuer")}
        bundle = data / "provenance" / (case.get("bundle") or case.get("attestation") or case["provenance"])
        root, digest = staging if case["root"] == "staging" else None, f"sha256:{case['artifact_sha256']}"
        assert verify(digest, bundle, case["identity"], case["issuer"], root) == 0, bundle
        assert verify(f"sha256:{'0' * 64}", bundle, case["identity"], case["issuer"], root) == 1
        assert verify(digest, bundle, "nobody@example.com", case["issuer"], root) == 1
        assert verify(digest, bundle, case["identity"], "https://issuer.example", root) == 1
    assert len(cases) == 11


def test_a_private_signature_holds_under_its_own_root_alone(verify, signer, write, tmp_path):
    file, root = write("content", "file.txt"), signer.write_root(tmp_path / "root.json")
    bundle = write("\ufeff" + signer.sign(b"content", **WHO), "bundle.json")
    assert verify(file, bundle, **WHO, root=root) == 0
    assert verify(file, bundle, **WHO) == 1
    assert verify(file, bundle, **WHO, root=Signer().write_root(tmp_path / "other.json")) == 1
    assert verify(write("changed", "file.txt"), bundle, **WHO, root=root) == 1


def test_a_signed_statement_vouches_for_itself_and_its_subjects(verify, signer, write, tmp_path):
    subject = {"name": "out", "digest": {"sha256": hashlib.sha256(b"output").hexdigest()}}
    statement = json.dumps(
        {"_type": "https://in-toto.io/Statement/v1", "subject": [subject], "predicateType": "x:y"}
    )
    bundle = write(signer.sign_statement(statement.encode(), **WHO), "bundle.json")
    root = signer.write_root(tmp_path / "root.json")
    assert verify(write(statement, "receipt.json"), bundle, **WHO, root=root) == 0
    assert verify(write("output", "out"), bundle, **WHO, root=root) == 0
    assert verify(write(statement + " ", "receipt.json"), bundle, **WHO, root=root) == 1


@pytest.mark.parametrize("content", ["", "[]", "{", "null", '{"envelope": 1}', "[" * 100_000], ids=len)
def test_a_malformed_bundle_is_not_verified(verify, write, content):
    assert verify(write("content", "file.txt"), write(content, "bundle.json"), **WHO) == 1


def test_bad_usage_is_not_a_verdict(verify, write):
    file = write("content", "file.txt")
    assert verify("sha256:abc", file, **WHO) == 2
    assert verify(file, "missing.json", **WHO) == 2
    assert verify(file, file, "", GITHUB) == 2
