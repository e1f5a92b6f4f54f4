"""A private Sigstore instance: a certificate authority and two logs, whose keys live in memory."""

import base64
import hashlib
import json
import os
import struct
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from agentguard._core import Json
from agentguard._core.data import canonical

_GITHUB = "https://token.actions.githubusercontent.com"
_IN_TOTO = "application/vnd.in-toto+json"
_FULCIO = "1.3.6.1.4.1.57264.1."
_CERTIFICATE_TIMESTAMPS = "1.3.6.1.4.1.11129.2.4.2"
_NAME = x509.Name.from_rfc4514_string("CN=agentguard test authority")
_NOWHERE = "http://127.0.0.1:1"


class _KeyPair:
    """A new P-256 key, with the id by which a log is known."""

    def __init__(self) -> None:
        self.private = ec.generate_private_key(ec.SECP256R1())
        self.public = self.private.public_key()
        self.der = self.public.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.id = hashlib.sha256(self.der).digest()

    def sign(self, message: bytes) -> bytes:
        return self.private.sign(message, ec.ECDSA(hashes.SHA256()))


class Signer:
    """A private Sigstore instance that signs offline.

    The real verifier accepts its signatures under its own trust root, and under no other.
    """

    def __init__(self) -> None:
        self._authority, self._certificate_log, self._log = _KeyPair(), _KeyPair(), _KeyPair()
        self._root = (
            _certificate(_NAME, self._authority.public, timedelta(days=3650), authority=True)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(self._authority.public), critical=False)
            .sign(self._authority.private, hashes.SHA256())
        )

    def write_root(self, path: str | os.PathLike[str]) -> Path:
        """Save the trust root, for `packages.trusted_root` or `--trusted-root`, and return its path."""
        always = {"start": "2020-01-01T00:00:00Z"}

        def log(key: _KeyPair) -> Json:
            public = {"rawBytes": _b64(key.der), "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": always}
            named = {"baseUrl": _NOWHERE, "logId": {"keyId": _b64(key.id)}}
            return named | {"hashAlgorithm": "SHA2_256", "publicKey": public}

        authority = {
            "subject": {"organization": "agentguard", "commonName": "test authority"},
            "uri": _NOWHERE,
            "validFor": always,
            "certChain": {"certificates": [{"rawBytes": _b64(self._root.public_bytes(Encoding.DER))}]},
        }
        root = {
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "certificateAuthorities": [authority],
            "tlogs": [log(self._log)],
            "ctlogs": [log(self._certificate_log)],
            "timestampAuthorities": [],
        }
        Path(path).write_text(json.dumps(root))
        return Path(path)

    def sign(self, content: bytes, *, identity: str, issuer: str) -> str:
        """A Sigstore bundle for a file with this content."""
        key = _KeyPair()
        certificate = self._issue(key.public, identity, issuer, {})
        signature = _b64(key.sign(content))
        holder = {"content": _b64(certificate.public_bytes(Encoding.PEM))}
        spec = {"data": {"hash": _hash(content)}, "signature": {"content": signature, "publicKey": holder}}
        digest = {"algorithm": "SHA2_256", "digest": _b64(hashlib.sha256(content).digest())}
        signed = {"messageSignature": {"messageDigest": digest, "signature": signature}}
        return json.dumps(self._bundle(certificate, "hashedrekord", spec) | signed)

    def sign_statement(self, statement: bytes, *, identity: str, issuer: str) -> str:
        """A Sigstore bundle that holds an in-toto statement in a DSSE envelope."""
        return json.dumps(self._envelop(statement, identity, issuer, {}))

    def attest(
        self, filename: str, content: bytes, *, repository: str, workflow: str = "release.yml"
    ) -> Json:
        """The PEP 740 provenance of a file that a GitHub workflow published."""
        statement = {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"name": filename, "digest": {"sha256": hashlib.sha256(content).hexdigest()}}],
            "predicateType": "https://docs.pypi.org/attestations/publish/v1",
            "predicate": None,
        }
        home, ref = f"https://github.com/{repository}", "refs/heads/main"
        identity = f"{home}/.github/workflows/{workflow}@{ref}"
        bundle = self._envelop(
            json.dumps(statement).encode(), identity, _GITHUB, {12: home, 14: ref, 18: identity}
        )
        material, envelope = bundle["verificationMaterial"], bundle["dsseEnvelope"]
        attestation = {
            "version": 1,
            "verification_material": {
                "certificate": material["certificate"]["rawBytes"],
                "transparency_entries": material["tlogEntries"],
            },
            "envelope": {"statement": envelope["payload"], "signature": envelope["signatures"][0]["sig"]},
        }
        publisher = {"kind": "GitHub", "repository": repository, "workflow": workflow}
        return {
            "version": 1,
            "attestation_bundles": [{"publisher": publisher, "attestations": [attestation]}],
        }

    def _envelop(self, payload: bytes, identity: str, issuer: str, claims: dict[int, str]) -> Json:
        """A bundle with the payload in a signed DSSE envelope."""
        key = _KeyPair()
        certificate = self._issue(key.public, identity, issuer, claims)
        signature = _b64(key.sign(f"DSSEv1 {len(_IN_TOTO)} {_IN_TOTO} {len(payload)} ".encode() + payload))
        envelope = {"payload": _b64(payload), "payloadType": _IN_TOTO, "signatures": [{"sig": signature}]}
        spec = _logged_envelope(envelope, _b64(certificate.public_bytes(Encoding.PEM)))
        return self._bundle(certificate, "dsse", spec) | {"dsseEnvelope": envelope}

    def _issue(
        self, key: ec.EllipticCurvePublicKey, identity: str, issuer: str, claims: dict[int, str]
    ) -> x509.Certificate:
        """A short-lived signing certificate, as Fulcio issues. `claims` are its extensions by number."""
        name = x509.UniformResourceIdentifier(identity) if "://" in identity else x509.RFC822Name(identity)
        draft = (
            _certificate(x509.Name([]), key, timedelta(minutes=10), authority=False)
            .add_extension(x509.SubjectAlternativeName([name]), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CODE_SIGNING]), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._authority.public), False)
            .add_extension(_extension(f"{_FULCIO}1", issuer.encode()), critical=False)
        )
        for number, value in {8: issuer, **claims}.items():
            draft = draft.add_extension(_extension(f"{_FULCIO}{number}", asn1.encode_der(value)), False)
        # RFC 6962: the log signs the certificate as it is without the timestamp.
        bare = draft.sign(self._authority.private, hashes.SHA256()).tbs_certificate_bytes
        moment = struct.pack("!Q", int(datetime.now(UTC).timestamp()) * 1000)
        promised = b"\0\0" + moment + b"\0\1" + self._authority.id + _sized(bare, 3) + b"\0\0"
        signature = self._certificate_log.sign(promised)
        timestamp = b"\0" + self._certificate_log.id + moment + b"\0\0\4\3" + _sized(signature)
        embedded = _extension(_CERTIFICATE_TIMESTAMPS, asn1.encode_der(_sized(_sized(timestamp))))
        return draft.add_extension(embedded, critical=False).sign(self._authority.private, hashes.SHA256())

    def _bundle(self, certificate: x509.Certificate, kind: str, spec: Json) -> dict[str, Json]:
        """A bundle without its signature. Each entry is alone in a log of its own, so its hash is the root."""
        body = canonical({"apiVersion": "0.0.1", "kind": kind, "spec": spec}).encode()
        now = int(datetime.now(UTC).timestamp())
        root = _b64(hashlib.sha256(b"\0" + body).digest())
        promise = {"body": _b64(body), "integratedTime": now, "logID": self._log.id.hex(), "logIndex": 0}
        note = f"test - 1\n1\n{root}\n"
        checkpoint = f"{note}\n\u2014 test {_b64(self._log.id[:4] + self._log.sign(note.encode()))}\n"
        proof = {"logIndex": "0", "rootHash": root, "treeSize": "1", "hashes": []}
        entry = {
            "logIndex": "0",
            "logId": {"keyId": _b64(self._log.id)},
            "kindVersion": {"kind": kind, "version": "0.0.1"},
            "integratedTime": str(now),
            "canonicalizedBody": _b64(body),
            "inclusionPromise": {"signedEntryTimestamp": _b64(self._log.sign(canonical(promise).encode()))},
            "inclusionProof": proof | {"checkpoint": {"envelope": checkpoint}},
        }
        holder = {"rawBytes": _b64(certificate.public_bytes(Encoding.DER))}
        return {
            "mediaType": "application/vnd.dev.sigstore.bundle.v0.3+json",
            "verificationMaterial": {"certificate": holder, "tlogEntries": [entry]},
        }


def _logged_envelope(envelope: Json, verifier: str) -> Json:
    """What the transparency log records of a DSSE envelope."""
    return {
        "envelopeHash": _hash(canonical(envelope).encode()),
        "payloadHash": _hash(base64.b64decode(envelope["payload"])),
        "signatures": [{"signature": envelope["signatures"][0]["sig"], "verifier": verifier}],
    }


def _certificate(
    subject: x509.Name, key: ec.EllipticCurvePublicKey, life: timedelta, *, authority: bool
) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - timedelta(minutes=1)
    usage = x509.KeyUsage(not authority, False, False, False, False, authority, authority, False, False)
    builder = x509.CertificateBuilder(_NAME, subject, key, x509.random_serial_number(), start, start + life)
    return builder.add_extension(usage, critical=True)


def _extension(oid: str, value: bytes) -> x509.UnrecognizedExtension:
    return x509.UnrecognizedExtension(x509.ObjectIdentifier(oid), value)


def _sized(content: bytes, width: int = 2) -> bytes:
    """The content after its length in `width` bytes, as TLS writes a vector."""
    return len(content).to_bytes(width, "big") + content


def _hash(content: bytes) -> dict[str, str]:
    return {"algorithm": "sha256", "value": hashlib.sha256(content).hexdigest()}


def _b64(content: bytes) -> str:
    return base64.b64encode(content).decode()
