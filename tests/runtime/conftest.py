import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa

RULES = """
version: 1
extends: none
tools:
  get_account: {effect: read}
  pay:
    effect: write
    facts:
      account: {from: get_account, with: {id: args.to}, max_age: 1m}
    require:
      - {that: account.open, because: The account is closed.}
      - {that: args.amount <= 100, because: A large payment., else: ask}
"""


class Postgres:
    """A real server on loopback. It refuses to run as root."""

    def __init__(self, programs, folder):
        self._programs, self._data = programs, folder / "data"
        self._as = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._numbers = itertools.count()
        self._run("initdb", "--username=guard", "--auth=trust", "--no-sync")

    def start(self):
        options = f"-p {self._port} -c fsync=off -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", self._data / "log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def database(self):
        name, server = f"store{next(self._numbers)}", f"postgresql+psycopg://guard@127.0.0.1:{self._port}"
        engine = sa.create_engine(f"{server}/postgres", isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *args):
        command = [self._programs / program, "--pgdata", self._data, *args]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)


@pytest.fixture(scope="session")
def postgres():
    found = [shutil.which("pg_ctl"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))]
    if not (program := next(filter(None, found), None)):
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(program).resolve().parent, Path(folder))
        server.start()
        yield server
        server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store.db"
    return request.getfixturevalue("postgres").database()


@pytest.fixture
def stored(write, url):
    """Write the policy with a store."""
    return lambda more="", **settings: write(f"{RULES}store: {json.dumps({'url': url, **settings})}\n{more}")


@pytest.fixture
def rules():
    return RULES


@pytest.fixture
def sql(url):
    def sql(statement, **values):
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            connection.execute(sa.text(statement), values)

    return sql


class Bank(dict):
    """The tools, by name, and what they did."""

    def __init__(self):
        self.paid, self.closed = [], set()
        super().__init__(get_account=lambda id: {"open": id not in self.closed}, pay=self._pay)

    def _pay(self, to, amount, note=""):
        self.paid.append((to, amount))
        return "paid"


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture
def clock():
    from datetime import UTC, datetime, timedelta

    class Clock:
        now = datetime(2030, 1, 1, tzinfo=UTC)

        def __call__(self):
            return self.now

        def advance(self, **span):
            self.now += timedelta(**span)

    return Clock()


@pytest.fixture
def exported(cli):
    def exported(policy, *filters):
        status, out, err = cli("audit", "export", "--policy", policy, *filters)
        assert (status, err) == (0, "")
        return [json.loads(line) for line in out.splitlines()]

    return exported
