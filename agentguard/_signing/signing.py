"""Signing through a Sigstore instance, which is the one part of this package that needs a network."""

import os
from pathlib import Path

from sigstore.dsse import Statement
from sigstore.errors import Error
from sigstore.models import ClientTrustConfig
from sigstore.oidc import IdentityToken, detect_credential
from sigstore.sign import SigningContext

from agentguard._model import InputError
from agentguard._model.text import excerpt


def sign_statement(statement: bytes, trust_config: Path | None = None) -> str:
    """A bundle that holds exactly these bytes, an in-toto statement, in a DSSE envelope.

    The identity is the OIDC token in SIGSTORE_ID_TOKEN, or else that of the CI job. `trust_config` is a
    Sigstore client trust configuration. Without one, the public instance signs, and its log is public.
    """
    try:
        if not (token := os.environ.get("SIGSTORE_ID_TOKEN") or detect_credential()):
            raise InputError("there is no identity. Set SIGSTORE_ID_TOKEN to an OIDC token")
        identity = IdentityToken(token)
        if trust_config:
            config = ClientTrustConfig.from_json(trust_config.read_text(encoding="utf-8-sig"))
        else:
            config = ClientTrustConfig.production()
        with SigningContext.from_trust_config(config).signer(identity) as signer:
            return signer.sign_dsse(Statement(statement)).to_json()
    except (Error, OSError, ValueError) as error:
        raise InputError(f"The statement was not signed: {excerpt(str(error), 200)}.") from error
