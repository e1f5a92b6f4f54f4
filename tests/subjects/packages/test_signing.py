"""The real sigstore client, against a certificate authority and a log on loopback."""

import base64
import hashlib
import json
import time
from contextlib import closing

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from sigstore.models import ClientTrustConfig

from agentguard import InputError
from agentguard._signing import load_trust, sign_statement, verify_bundle
from agentguard._subjects.packages.evidence.loopback import HttpResponse, LoopbackServer
from agentguard.testing._signer import _logged_envelope

WHO = {"identity": "job@example.com", "issuer": "https://issuer.example"}
SUBJECT = {"name": "out", "digest": {"sha256": "0" * 64}}
STATEMENT = json.dumps(
    {"_type": "https://in-toto.io/Statement/v1", "subject": [SUBJECT], "predicateType": "x:y"}
).encode()


def instance(signer, asked):
    body = json.loads(asked.body)
    if "signingCert" in asked.path:
        request = x509.load_pem_x509_csr(base64.b64decode(body["certificateSigningRequest"]))
        chain = [signer._issue(request.public_key(), *WHO.values(), {}), signer._root]
        pems = [each.public_bytes(Encoding.PEM).decode() for each in chain]
        return HttpResponse(
            json.dumps({"signedCertificateEmbeddedSct": {"chain": {"certificates": pems}}}).encode()
        )
    proposed = body["spec"]["proposedContent"]
    spec = _logged_envelope(json.loads(proposed["envelope"]), proposed["verifiers"][0])
    (entry,) = signer._bundle(signer._root, "dsse", spec)["verificationMaterial"]["tlogEntries"]
    root, note = (
        base64.b64decode(entry["inclusionProof"]["rootHash"]).hex(),
        entry["inclusionProof"]["checkpoint"],
    )
    proof = {"logIndex": 0, "rootHash": root, "treeSize": 1, "hashes": [], "checkpoint": note["envelope"]}
    logged = {
        "body": entry["canonicalizedBody"],
        "integratedTime": int(entry["integratedTime"]),
        "logIndex": 0,
    }
    logged |= {
        "logID": signer._log.id.hex(),
        "verification": {"inclusionProof": proof, **entry["inclusionPromise"]},
    }
    return HttpResponse(json.dumps({"entry": logged}).encode(), status=201)


def test_a_statement_that_sigstore_signs_verifies(signer, tmp_path, monkeypatch):
    root, now = signer.write_root(tmp_path / "root.json"), int(time.time())
    claims = {"sub": WHO["identity"], "iss": WHO["issuer"], "aud": "sigstore", "iat": now, "exp": now + 600}
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", jwt.encode(claims, "k" * 32))
    with closing(LoopbackServer(lambda asked: instance(signer, asked))) as server:
        service = {
            "url": server.url,
            "majorApiVersion": 1,
            "validFor": {"start": "2020-01-01T00:00:00Z"},
            "operator": "test",
        }
        signing = {"mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json"}
        config = {
            "mediaType": "application/vnd.dev.sigstore.clienttrustconfig.v0.1+json",
            "trustedRoot": json.loads(root.read_text()),
            "signingConfig": signing | {"caUrls": [service], "rekorTlogUrls": [service]},
        }
        monkeypatch.setattr(
            ClientTrustConfig, "production", lambda: ClientTrustConfig.from_json(json.dumps(config))
        )
        bundle = sign_statement(STATEMENT)
        with pytest.raises(InputError, match="not signed"):
            sign_statement(b"{}")
    verify_bundle(bundle, hashlib.sha256(STATEMENT).hexdigest(), load_trust(root), **WHO)
