"""Real database servers on loopback, each in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from ..ports import free_port

sqlalchemy = pytest.importorskip("sqlalchemy", reason="SQLAlchemy is not installed")

PASSWORD = "s3cr@t/w0rd"
_USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # neither runs as root


class Server:
    """`owner` may change everything, so any write that kbqa sent would succeed."""

    def __init__(self, scheme, driver, place, first):
        self.scheme, self._driver, self.place, self._first = scheme, driver, place, first
        self._numbers = count()
        self.password, self.command, self.process = PASSWORD, None, None

    def url(self, name, password=PASSWORD):
        return f"{self.scheme}://owner{f':{password}' * bool(password)}@{self.place}/{name}"

    @contextmanager
    def connected(self, name=None):
        url = sqlalchemy.make_url(f"{self._driver}://owner@{self.place}/{name or self._first}")
        url = url if self.scheme == "trino" else url.set(password=PASSWORD)
        engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT")
        try:
            with engine.connect() as connection:
                yield connection.execution_options(no_parameters=True)
        finally:
            engine.dispose()

    def run(self, name, *statements):
        with self.connected(name) as connection:
            results = [connection.exec_driver_sql(statement) for statement in statements]
            return results[-1].fetchall() if results[-1].returns_rows else None

    def new_database(self, *statements):
        name = f"kb{os.getpid()}_{next(self._numbers)}"
        self.run(None, f"CREATE {'SCHEMA' if self.scheme == 'trino' else 'DATABASE'} {name}")
        if statements:
            self.run(name, *statements)
        return name

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command, user=_USER, cwd="/", **quiet)
        for _ in range(600):
            try:
                return self.run(None, "SELECT 1")
            except sqlalchemy.exc.OperationalError:
                assert self.process.poll() is None, "the server stopped"
                time.sleep(0.1)
        pytest.fail("the server did not start")

    def stop(self):
        # To PostgreSQL, SIGTERM means to wait for its clients.
        self.process.send_signal(2 if self.scheme == "postgresql" else 15)
        self.process.wait()


def _program(name, driver):
    pytest.importorskip(driver, reason=f"{driver} is not installed")
    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), "/usr/sbin"]
    path = os.pathsep.join([os.environ["PATH"], *folders])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


@contextmanager
def _folder():
    """Not one of pytest's, which only their owner may enter."""
    with tempfile.TemporaryDirectory(prefix="server-") as folder:
        if _USER:
            shutil.chown(folder, _USER)
        yield Path(folder)


@contextmanager
def _running(server, setup, command):
    subprocess.run(setup, user=_USER, cwd="/", check=True, capture_output=True)
    server.command = command
    server.start()
    try:
        yield server
    finally:
        server.stop()


@contextmanager
def postgresql():
    initdb, port = Path(_program("initdb", "psycopg")), free_port()
    with _folder() as folder:
        (folder / "password").write_text(PASSWORD)
        setup = [initdb, "-D", folder / "data", "-U", "owner", "-A", "scram-sha-256", "--no-sync"]
        setup += [f"--pwfile={folder / 'password'}", "-E", "UTF8", "--locale=C"]
        command = [initdb.with_name("postgres"), "-D", folder / "data", "-p", str(port), "-F"]
        command += ["-h", "127.0.0.1", "-k", folder]
        server = Server("postgresql", "postgresql+psycopg", f"127.0.0.1:{port}", "postgres")
        with _running(server, setup, command):
            yield server


@contextmanager
def mariadb():
    install, daemon = (_program(name, "pymysql") for name in ("mariadb-install-db", "mariadbd"))
    with _folder() as folder:
        port, own = free_port(), ["--no-defaults", f"--datadir={folder / 'data'}"]
        own += ["--innodb-log-file-size=8M", "--skip-name-resolve"]
        grant = f"GRANT ALL ON *.* TO owner@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        (folder / "init.sql").write_text(grant)
        command = [daemon, *own, f"--port={port}", "--bind-address=127.0.0.1"]
        command += [f"--socket={folder / 'socket'}", f"--init-file={folder / 'init.sql'}"]
        command += ["--character-set-server=utf8mb4"]
        server = Server("mariadb", "mysql+pymysql", f"127.0.0.1:{port}", "mysql")
        with _running(server, [install, *own, "--skip-test-db"], command):
            yield server
