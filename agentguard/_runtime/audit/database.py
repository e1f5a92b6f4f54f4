"""Transactions on SQLite or PostgreSQL, whose schema is brought up to date on first use."""

import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from agentguard._core import InputError, StoreError
from agentguard._core.text import excerpt
from agentguard._runtime.audit import tables
from agentguard._runtime.audit.deferred import Deferred

_TIMEOUT = 10
_BLOCKED_AFTER = 0.2
"""The seconds of waiting for a lock or a connection after which only those who must go on waiting."""
_STALLED_FOR, _PROBE = 2.0, 0.02
"""Once a writer has waited in vain, those behind it only probe the store, so that the waits do not add up."""
_ADVISORY_LOCK = 0x6167656E7467
_migrating = threading.Lock()
"""Alembic keeps its context in module globals."""


class Database:
    """The store's SQLite file or PostgreSQL database. Its failures are raised as `StoreError`."""

    def __init__(self, location: Path | str) -> None:
        self._path = location if isinstance(location, Path) else None
        self._engine = _sqlite(location) if isinstance(location, Path) else _postgresql(location)
        self.name = str(self._path or self._engine.url.set(query={}).render_as_string())
        self._process = os.getpid()
        self._ready = False
        self._writer = threading.Lock()
        self._waiting_since: float | None = None
        self._stalled_until, self._unreachable = 0.0, False
        self.deferred = Deferred(self._is_blocked)

    def now(self, connection: sa.Connection) -> float:
        """The time by a clock that all workers share."""
        if self._path:
            return time.time()
        return float(connection.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one())

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction that sees one state of the store."""
        if self._path and not self._path.exists():
            raise StoreError(
                f"the store {self.name} does not exist yet. A guard creates it with its first record."
            )
        if not self._ready:
            with self.writing():
                pass
        with self._connection() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self._path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that runs alone among all workers' writes, and is on disk when it ends."""
        deadline = time.monotonic() + _TIMEOUT
        if not self._writer.acquire(timeout=_TIMEOUT):
            raise StoreError(f"the store {self.name} failed: it was busy for {_TIMEOUT} s")
        try:
            with self._locked(deadline) as connection:
                if not self._ready:
                    _migrate(connection)
                yield connection
                connection.commit()
                self._ready = True
        finally:
            self._writer.release()

    @contextmanager
    def _locked(self, deadline: float) -> Iterator[sa.Connection]:
        """A connection that has the store's write lock, for which it waits until the deadline."""
        began = time.monotonic()
        is_stalled = began < self._stalled_until
        if is_stalled and self._unreachable:
            raise StoreError(f"the store {self.name} failed: it does not answer")
        self._waiting_since, connected = began, False
        try:
            with self._connection() as connection:
                connected = True
                wait = round(1000 * (_PROBE if is_stalled else max(_PROBE, deadline - time.monotonic())))
                if self._path:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout={wait}")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    lock = f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})"
                    connection.exec_driver_sql(f"SET LOCAL lock_timeout={wait}; {lock}")
                self._waiting_since, self._stalled_until = None, 0.0
                yield connection
        finally:
            if self._waiting_since is not None and time.monotonic() >= deadline - _PROBE:
                self._stalled_until, self._unreachable = time.monotonic() + _STALLED_FOR, not connected
            self._waiting_since = None

    def _is_blocked(self) -> bool:
        """Whether a writer has been waiting for the store, or has just given up."""
        since, now = self._waiting_since, time.monotonic()
        return now < self._stalled_until or (since is not None and now - since > _BLOCKED_AFTER)

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        if self._process != os.getpid():  # Connections must not be shared with the parent of a fork.
            self._process = os.getpid()
            self._engine.dispose(close=False)
        try:
            if self._path and not self._ready:
                _create(self._path)
            with self._engine.connect() as connection:
                yield connection
        except (sa.exc.SQLAlchemyError, sqlite3.Error, OSError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            first_line = str(getattr(error, "orig", None) or error).partition("\n")[0]
            cause = excerpt(first_line, 200) or type(error).__name__
            raise StoreError(f"the store {self.name} failed: {cause}") from None


def _create(path: Path) -> None:
    """Make an empty SQLite file with write-ahead logging, unless one exists.

    It is linked into place, since workers that switch one file to that mode do not wait for each other.
    """
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
        with closing(sqlite3.connect(draft.name)) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
        os.link(draft.name, path)


def _sqlite(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _TIMEOUT, "isolation_level": None},
    )
    sa.event.listen(engine, "connect", lambda raw, _: raw.executescript("PRAGMA synchronous=FULL"))
    return engine


def _postgresql(url: str) -> sa.Engine:
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise InputError(f"`store.url` must be a SQLite file or a postgresql:// URL, not {scheme}://.")
    settings = f"-c lock_timeout={_TIMEOUT}s -c statement_timeout={6 * _TIMEOUT}s"
    try:
        return sa.create_engine(
            f"postgresql+psycopg://{rest}",
            pool_pre_ping=True,
            connect_args={
                "connect_timeout": _TIMEOUT,
                "tcp_user_timeout": 1000 * _TIMEOUT,
                "options": settings,
            },
        )
    except ImportError:
        raise InputError("a PostgreSQL store needs the extra agentguard-middleware[postgres].") from None
    except (ValueError, sa.exc.ArgumentError):
        raise InputError("`store.url` is no valid URL.") from None


def _migrate(connection: sa.Connection) -> None:
    """Bring the schema up to date. Raises `StoreError` if it is from a newer release."""
    found = None
    if sa.inspect(connection).has_table("agentguard_version"):
        found = connection.scalar(sa.text("SELECT version_num FROM agentguard_version"))
    if found == tables.REVISION:
        return
    if found and found > tables.REVISION:
        raise StoreError(f"the store has version {found}, from a newer agentguard. Upgrade this one.")
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    with _migrating:
        command.upgrade(config, "head")
