"""Signing through the public Sigstore instance, which is the one part of this package that needs a network."""

import os

from sigstore.dsse import Statement
from sigstore.models import ClientTrustConfig
from sigstore.oidc import IdentityToken, detect_credential
from sigstore.sign import SigningContext

from agentguard._core import InputError
from agentguard._core.text import excerpt


def sign_statement(statement: bytes) -> str:
    """A bundle that holds exactly these bytes, an in-toto statement, in a DSSE envelope.

    The identity is the OIDC token in SIGSTORE_ID_TOKEN, or else that of the CI job. The log is public.
    """
    try:
        if not (token := os.environ.get("SIGSTORE_ID_TOKEN") or detect_credential()):
            raise InputError("there is no identity. Set SIGSTORE_ID_TOKEN to an OIDC token")
        identity, parsed = IdentityToken(token), Statement(statement)
        with SigningContext.from_trust_config(ClientTrustConfig.production()).signer(identity) as signer:
            return signer.sign_dsse(parsed).to_json()
    except Exception as error:  # The errors of sigstore's clients have no common base.
        cause = excerpt(str(error) or type(error).__name__, 200)
        raise InputError(f"The statement was not signed: {cause}.") from error
