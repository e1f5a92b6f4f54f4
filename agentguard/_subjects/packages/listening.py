"""What all of our servers share: they need a token to listen anywhere but on loopback."""

import socket

from agentguard._core import InputError
from agentguard._subjects.packages.evidence.fetch import is_local

TOKEN_VARIABLE = "AGENTGUARD_TOKEN"


def url_host(host: str) -> str:
    """A host as a URL spells it, with brackets around an IPv6 address."""
    return f"[{host}]" if ":" in host else host


def is_loopback(host: str) -> bool:
    return is_local(f"http://{url_host(host)}")


def listen(host: str, port: int, *, has_token: bool) -> socket.socket:
    """Open a listening socket. Raises `InputError` for a host beyond loopback without a token."""
    if not 0 <= port < 2**16:
        raise InputError(f"{port} is no port.")
    if not (has_token or is_loopback(host)):
        raise InputError(f"To listen on `{host}`, which is not loopback, set {TOKEN_VARIABLE}.")
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
