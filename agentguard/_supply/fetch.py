"""Every request that vetting makes: with a timeout, a size limit, and credentials for their own host only."""

import ipaddress
import netrc
import os
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from time import monotonic, sleep
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx

from agentguard._model import AgentGuardError, Json
from agentguard._model.text import excerpt
from agentguard._policy.packages import Packages
from agentguard._supply.sources import Source, pip_settings
from agentguard._supply.urls import redact

MIB = 2**20
MAX_REDIRECTS = 5
MAX_RETRIES = 2
CONNECT_SECONDS = 4.0


class FetchError(AgentGuardError):
    """Something could not be fetched. The message holds no credentials."""

    def __init__(self, url: str, cause: str, status: int | None = None) -> None:
        super().__init__(f"{excerpt(redact(url), 200)} {cause}")
        self.status = status


@dataclass(frozen=True)
class Reply:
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
    """Safe to share between threads. It serves one request for vetting, and stops at its deadline."""

    def __init__(self, settings: Packages) -> None:
        self._timeout = settings.timeout.total_seconds()
        self.deadline = monotonic() + settings.deadline.total_seconds()
        self._clients: dict[bool, httpx.Client] = {}
        self._dead: dict[object, str] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self.deadline = 0
        for client in self._clients.values():
            client.close()

    @contextmanager
    def open(
        self,
        url: str,
        source: Source,
        limit: int,
        *,
        headers: dict[str, str] | None = None,
        query: Json = None,
        download: bool = False,
    ) -> Iterator[Reply]:
        """Fetch a URL that is `source`'s own, or that it lists. `query` is posted as JSON."""
        stop = self.deadline if download else min(self.deadline, monotonic() + self._timeout)
        shown = source.shown(url)
        try:
            if url.startswith("file:") and source.url.startswith("file:"):
                if not local_path(url).is_file():
                    raise FetchError(shown, "is no file", 404)
                with local_path(url).open("rb") as file:
                    yield Reply(url, 200, "", _limited(iter(lambda: file.read(MIB), b""), shown, limit, stop))
                return
            response = self._send(url, shown, source, headers or {}, query, stop)
            try:
                length = response.headers.get("content-length", "")
                if length.isdecimal() and int(length) > limit:
                    raise FetchError(shown, f"is over the size limit of {limit / MIB:g} MiB")
                chunks = _limited(response.iter_bytes(), shown, limit, stop)
                yield Reply(
                    str(response.url), response.status_code, response.headers.get("content-type", ""), chunks
                )
            finally:
                response.close()
        except httpx.TimeoutException:
            raise FetchError(shown, f"gave no answer within {self._timeout:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            raise FetchError(shown, f"could not be read: {excerpt(redact(str(error)))}") from None

    def _send(
        self, url: str, shown: str, source: Source, headers: dict[str, str], query: Json, stop: float
    ) -> httpx.Response:
        redirects = retries = 0
        while True:
            response = self._send_once(url, shown, source, headers, query, stop)
            if response.is_success:
                return response
            response.close()
            status = response.status_code
            if response.has_redirect_location and redirects < MAX_REDIRECTS:
                redirects += 1
                url = str(response.url.join(response.headers["location"]))
            elif status in {429, 502, 503, 504} and retries < MAX_RETRIES:
                retries += 1
                pause = _retry_after(response.headers.get("retry-after"), default=0.1 * retries)
                if pause > min(self._timeout, stop - monotonic()):
                    self._dead[_origin(url)] = (
                        f"answered {status} and asks to be left alone for {pause:.0f} s"
                    )
                    raise FetchError(shown, self._dead[_origin(url)], status)
                sleep(pause)
            else:
                hint = "; check the credentials" if status in {401, 403} else ""
                raise FetchError(
                    shown, f"answered {status} {httpx.codes.get_reason_phrase(status)}{hint}", status
                )

    def _send_once(
        self, url: str, shown: str, source: Source, headers: dict[str, str], query: Json, stop: float
    ) -> httpx.Response:
        if not url.startswith(("http://", "https://")):
            raise FetchError(shown, "leads to something other than an http or https URL")
        if monotonic() >= stop:
            raise FetchError(shown, "was not fetched: the time for vetting (`packages.deadline`) ran out")
        origin = _origin(url)
        if cause := self._dead.get(origin):
            raise FetchError(shown, cause)
        client = self._client(plain=url.startswith("http:") and is_local(url))
        request = client.build_request("GET" if query is None else "POST", url, headers=headers, json=query)
        credentials = (source.credentials or _netrc(url)) if origin == _origin(source.url) else None
        try:
            return client.send(request, stream=True, auth=credentials)
        except (httpx.ConnectError, httpx.TimeoutException) as error:
            # A closure has many packages, and one wait for a dead server is enough.
            self._dead[origin] = f"cannot be reached ({excerpt(redact(str(error)) or 'timed out')})"
            raise FetchError(shown, self._dead[origin]) from None

    def _client(self, *, plain: bool) -> httpx.Client:
        """Plain HTTP on loopback needs neither certificates, which are slow to load, nor a proxy."""
        with self._lock:
            if plain not in self._clients:
                self._clients[plain] = httpx.Client(
                    verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else _certificates(),
                    trust_env=not plain,
                    timeout=httpx.Timeout(self._timeout, connect=min(self._timeout, CONNECT_SECONDS)),
                    headers={"user-agent": "agentguard"},
                )
            return self._clients[plain]


def _certificates() -> ssl.SSLContext | bool:
    bundle = pip_settings().get("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
    return ssl.create_default_context(cafile=bundle) if bundle and Path(bundle).is_file() else True


def _origin(url: str) -> tuple[str, str, int | None]:
    parsed = httpx.URL(url)
    return parsed.scheme, parsed.host, parsed.port


def _netrc(url: str) -> tuple[str, str] | None:
    with suppress(OSError, netrc.NetrcParseError):
        if entry := netrc.netrc(os.environ.get("NETRC")).hosts.get(httpx.URL(url).host):
            return entry[0], entry[2] or ""
    return None


def _retry_after(header: str | None, default: float) -> float:
    if header and header.strip().isdecimal():
        return float(header)
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(header or "") - datetime.now(UTC)).total_seconds())
    return default


def _limited(chunks: Iterator[bytes], shown: str, limit: int, stop: float) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise FetchError(shown, f"is over the size limit of {limit / MIB:g} MiB")
        if monotonic() > stop:
            raise FetchError(shown, "took too long to arrive")
        yield chunk
