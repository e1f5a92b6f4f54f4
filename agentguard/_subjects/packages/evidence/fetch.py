"""Every request that vetting makes: with a timeout, a size limit, and credentials for their own host only."""

import ipaddress
import netrc
import os
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import responses
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass, url2pathname

import certifi
import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, ReadTimeoutError
from urllib3.exceptions import TimeoutError as TimedOut

from agentguard._core import AgentGuardError, Json
from agentguard._core.policy.packages import Packages
from agentguard._core.text import excerpt
from agentguard._subjects.packages.evidence.indexes import Index, pip_settings
from agentguard._subjects.packages.evidence.urls import redact

MIB = 2**20
MAX_REDIRECTS = 5
MAX_RETRIES = 2
CONNECT_SECONDS = 4.0
_HEADERS = {"user-agent": "agentguard", "accept-encoding": "gzip"}


class FetchError(AgentGuardError):
    """Something could not be fetched. The message holds no credentials."""

    def __init__(self, url: str, cause: str, status: int | None = None) -> None:
        super().__init__(f"{excerpt(redact(url), 200)} {cause}")
        self.status = status


@dataclass(frozen=True)
class Response:
    """A successful response, with the URL that redirects led to and a body that is still to be read."""

    url: str
    status: int
    content_type: str
    chunks: Iterator[bytes]


def is_local(url: str) -> bool:
    """Whether the URL is on this machine, where asking again costs nothing."""
    parts = urlsplit(url)
    with suppress(ValueError):
        return ipaddress.ip_address(parts.hostname or "").is_loopback
    return parts.scheme == "file" or parts.hostname == "localhost"


def local_path(url: str) -> Path:
    return Path(url2pathname(urlsplit(url).path))


class Fetcher:
    """Makes the HTTP requests of one vetting, until its deadline. It is safe to share between threads."""

    def __init__(self, settings: Packages) -> None:
        self._timeout = settings.timeout.total_seconds()
        self.deadline = monotonic() + settings.deadline.total_seconds()
        self._pools: dict[object, urllib3.PoolManager] = {}
        self._dead: dict[object, str] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self.deadline = 0
        for pool in list(self._pools.values()):
            pool.clear()

    @contextmanager
    def open(
        self,
        url: str,
        index: Index,
        limit: int,
        *,
        headers: dict[str, str] | None = None,
        query: Json = None,
        download: bool = False,
    ) -> Iterator[Response]:
        """Fetch a URL that is `index`'s own, or that it lists. `query` is posted as JSON."""
        stop = self.deadline if download else min(self.deadline, monotonic() + self._timeout)
        shown = index.shown(url)
        try:
            if url.startswith("file:") and index.url.startswith("file:"):
                if not local_path(url).is_file():
                    raise FetchError(shown, "is no file", 404)
                with local_path(url).open("rb") as file:
                    yield Response(
                        url, 200, "", _limited(iter(lambda: file.read(MIB), b""), shown, limit, stop)
                    )
                return
            url, response = self._send(url, index, _HEADERS | (headers or {}), query, stop)
            with closing(response):
                if (response.length_remaining or 0) > limit:
                    raise FetchError(shown, f"is over the size limit of {limit / MIB:g} MiB")
                # `read1` returns what has arrived, so that a server which drips cannot outlast the deadline.
                chunks = _limited(iter(lambda: response.read1(MIB), b""), shown, limit, stop)
                yield Response(url, response.status, response.headers.get("content-type", ""), chunks)
        except (HTTPError, OSError, UnicodeError) as error:
            raise FetchError(shown, f"could not be read: {self._cause(error)}") from None

    def _send(
        self, url: str, index: Index, headers: dict[str, str], query: Json, stop: float
    ) -> tuple[str, urllib3.BaseHTTPResponse]:
        """Follow redirects and retries to a successful response, and return it with its URL."""
        shown = index.shown(url)
        redirects = retries = 0
        while True:
            if not url.startswith(("http://", "https://")):
                raise FetchError(shown, "leads to something other than an http or https URL")
            if monotonic() >= stop:
                raise FetchError(shown, "was not fetched: the time for vetting (`packages.deadline`) ran out")
            if cause := self._dead.get(_origin(url)):
                raise FetchError(shown, cause)
            try:
                response = self._request(url, headers | _login(url, index), query)
            except TimedOut as error:
                # A closure has many packages, and one wait for a dead server is enough.
                self._dead[_origin(url)] = cause = f"cannot be reached ({self._cause(error)})"
                raise FetchError(shown, cause) from None
            if 200 <= (status := response.status) < 300:
                return url, response
            response.close()
            if (location := response.get_redirect_location()) and redirects < MAX_REDIRECTS:
                redirects += 1
                url = urljoin(url, urllib3.util.parse_url(location).url)
            elif status in {429, 502, 503, 504} and retries < MAX_RETRIES:
                retries += 1
                pause = _retry_after(response, default=0.1 * retries)
                if pause > min(self._timeout, stop - monotonic()):
                    self._dead[_origin(url)] = (
                        f"answered {status} and asks to be left alone for {pause:.0f} s"
                    )
                else:
                    sleep(pause)
            else:
                hint = "; check the credentials" if status in {401, 403} else ""
                raise FetchError(
                    shown, f"answered {status} {responses.get(status, '')}".strip() + hint, status
                )

    def _request(self, url: str, headers: dict[str, str], query: Json) -> urllib3.BaseHTTPResponse:
        with self._lock:
            if (pool := self._pools.get(_origin(url))) is None:
                pool = self._pools[_origin(url)] = _pool(url)
        return pool.request(
            "GET" if query is None else "POST",
            url,
            headers=headers,
            json=query,
            timeout=urllib3.Timeout(connect=min(self._timeout, CONNECT_SECONDS), read=self._timeout),
            retries=False,
            redirect=False,
            preload_content=False,
        )

    def _cause(self, error: Exception) -> str:
        """Why a request failed, in words fit to show.

        urllib3's own messages quote the URL, so the system's reason is given.
        """
        if isinstance(error, ReadTimeoutError):
            return f"no answer within {self._timeout:g} s"
        reason = error.__cause__ or error
        return (
            excerpt(reason.strerror or str(reason)) if isinstance(reason, OSError) else type(error).__name__
        )


def _pool(url: str) -> urllib3.PoolManager:
    """The connections to a URL's origin, with the configured certificates and proxy."""
    settings: dict[str, Any] = {"maxsize": 16}
    scheme, host, _ = _origin(url)
    if scheme == "https":
        named = [pip_settings().get("cert"), *map(os.environ.get, ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"))]
        settings["ssl_context"] = ssl.create_default_context(
            cafile=next(filter(None, named), certifi.where())
        )
    goes_direct = is_local(url) or proxy_bypass(host)
    proxy = None if goes_direct else getproxies().get(scheme) or getproxies().get("all")
    if not proxy:
        return urllib3.PoolManager(**settings)
    login = urllib3.make_headers(proxy_basic_auth=unquote(urllib3.util.parse_url(proxy).auth or "") or None)
    return urllib3.ProxyManager(
        proxy if "://" in proxy else f"http://{proxy}", proxy_headers=login, **settings
    )


def _origin(url: str) -> tuple[str, str, int | None]:
    parsed = urllib3.util.parse_url(url)
    return parsed.scheme or "", parsed.host or "", parsed.port


def _login(url: str, index: Index) -> dict[str, str]:
    """The authorization header for a URL, from the index or .netrc. Another origin gets none."""
    if _origin(url) != _origin(index.url):
        return {}
    credentials = index.credentials
    with suppress(OSError, netrc.NetrcParseError):
        if not credentials and (entry := netrc.netrc(os.environ.get("NETRC")).hosts.get(_origin(url)[1])):
            credentials = entry[0], entry[2] or ""
    return urllib3.make_headers(basic_auth=":".join(credentials)) if credentials else {}


def _retry_after(response: urllib3.BaseHTTPResponse, default: float) -> float:
    """The seconds that a response asks us to wait, or `default` if it names none that can be read."""
    try:
        seconds = urllib3.Retry().get_retry_after(response)
    except (InvalidHeader, ValueError):
        return default
    return default if seconds is None else seconds


def _limited(chunks: Iterator[bytes], shown: str, limit: int, stop: float) -> Iterator[bytes]:
    """Pass chunks on until they exceed `limit` bytes or the time `stop`, and then raise."""
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise FetchError(shown, f"is over the size limit of {limit / MIB:g} MiB")
        if monotonic() > stop:
            raise FetchError(shown, "took too long to arrive")
        yield chunk
