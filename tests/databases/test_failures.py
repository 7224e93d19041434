"""Each failure is a message, and the next question works once its cause has passed."""

import signal
import threading
import time
import traceback
from pathlib import Path

import psutil
import pytest

from kbqa import KBQA, KBQAError, SourceError
from kbqa.server import create_app
from kbqa.sources.address import Address

from .test_asking import COUNT, STAFF

SALARY = "What is the salary of Ada Okafor?"


@pytest.fixture
def case(server):
    database = server.new_database(*STAFF)
    return database, KBQA.open(server.url(database))


def test_a_refused_login_says_so_without_the_password(server, run):
    url = server.url(server.new_database(*STAFF), "n0t#th@t/one")
    with pytest.raises(SourceError, match=r"authentication failed|Access denied") as caught:
        KBQA.open(url)
    shown = "".join(traceback.format_exception(caught.value))
    asked = run("ask", COUNT, "--kb", url)
    assert asked.status != 0
    assert "refused the login" in asked.err
    assert not any(part in shown + asked.err + asked.out for part in ("n0t", "t/one"))


def test_the_password_may_come_from_the_environment_and_is_never_stored(
    server, monkeypatch, tmp_path
):
    for folder in ("KBQA_CACHE", "KBQA_DATA"):  # other tests' files may hold the letters by chance
        monkeypatch.setenv(folder, str(tmp_path / folder))
    variable = {"postgresql": "PGPASSWORD", "mariadb": "MYSQL_PWD"}[server.scheme]
    monkeypatch.setenv(variable, server.password)
    database = server.new_database(*STAFF)
    assert KBQA.open(server.url(database, "")).ask(COUNT).rows == [[3]]
    qa = KBQA.open(server.url(database))
    qa.teach(SALARY, "51000.1")
    folders = [tmp_path, qa._pipeline.index.folder]
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if b"w0rd" in path.read_bytes()] == []


def test_a_server_that_is_down_is_no_empty_answer(server, case):
    database, qa = case
    client = create_app(server.url(database)).test_client()
    server.stop()
    try:
        with pytest.raises(SourceError, match="could not be reached"):
            qa.ask(COUNT)
        with pytest.raises(SourceError, match="could not be reached"):
            qa.ask("What is the salary of Zed Quill?")
        reply = client.get("/api/ask", query_string={"q": COUNT})
        assert (reply.status_code, "could not be reached" in reply.text) == (503, True)
    finally:
        server.start()
    assert qa.ask(COUNT).rows == [[3]]
    assert client.get("/api/ask", query_string={"q": COUNT}).json["rows"] == [[3]]


def _lock(server):
    if server.scheme == "mariadb":
        return ["LOCK TABLES employees WRITE"]
    return ["BEGIN", "LOCK TABLE employees"]


def test_a_slow_statement_is_stopped(server, case):
    database, qa = case
    with server.connected(database) as holder:
        for statement in _lock(server):
            holder.exec_driver_sql(statement)
        qa.ask(COUNT.replace("employees", "departments"))
        qa.time_limit = 1.5
        with pytest.raises(SourceError, match="did not answer within"):
            qa.ask(COUNT)
    qa.time_limit = 20
    assert qa.ask(COUNT).rows == [[3]]


def test_a_server_that_has_gone_silent_is_given_up_on(server, case):
    _, qa = case
    qa.ask(COUNT)
    first = psutil.Process(server.process.pid)
    processes = [first, *first.children()]
    qa.time_limit = 1.5
    try:
        for process in processes:
            process.send_signal(signal.SIGSTOP)
        with pytest.raises(SourceError, match="did not answer within"):
            qa.ask(COUNT)
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)
    qa.time_limit = 20
    assert qa.ask(COUNT).rows == [[3]]


def test_a_connection_that_drops_in_a_question_says_so(server, case):
    database, qa = case
    waiting, kill = {
        "postgresql": (
            "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock'",
            "SELECT pg_terminate_backend({})",
        ),
        "mariadb": (
            "SELECT id FROM information_schema.processlist WHERE state LIKE 'Waiting for table%'",
            "KILL {}",
        ),
    }[server.scheme]

    def drop():
        for _ in range(150):
            if found := server.run(database, waiting):
                return server.run(database, kill.format(found[0][0]))
            time.sleep(0.1)

    with server.connected(database) as holder:
        for statement in _lock(server):
            holder.exec_driver_sql(statement)
        threading.Thread(target=drop).start()
        with pytest.raises(SourceError, match="was lost"):
            qa.ask(COUNT)
    assert qa.ask(COUNT).rows == [[3]]


def test_a_column_that_has_gone_is_named_and_may_come_back(server, case):
    database, qa = case
    server.run(database, "ALTER TABLE employees RENAME COLUMN salary TO zzz")
    with pytest.raises(SourceError, match=r"employees\.salary has gone"):
        qa.ask(SALARY)
    assert qa.ask(COUNT).rows == [[3]]
    server.run(database, "ALTER TABLE employees RENAME COLUMN zzz TO salary")
    assert qa.ask(SALARY).rows == [[51000.1]]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ada:p@ss/w#rd?@db:5432/hr", "postgresql://ada@db:5432/hr"),
        ("postgresql://db:5432/hr?user=a@b&password=w0rd", "postgresql://db:5432/hr"),
        ("postgresql://ada:1234/5@db/hr", "postgresql://ada@db/hr"),
        ("postgresql://ada@corp:w0rd@db/hr", "postgresql://ada@corp@db/hr"),
        ("postgresql:///hr", "postgresql:///hr"),
    ],
)
def test_an_address_is_shown_without_its_secrets(url, shown):
    assert str(Address.of(url)) == shown
    assert "rd" not in repr(Address.of(url)).replace("Address", "")


def test_commands_that_need_files_and_unknown_addresses_say_so(run, tmp_path):
    url = "postgresql://ada:w0rd@127.0.0.1:1/hr"
    for arguments, said in (
        (("index", url, "--out", tmp_path / "index"), "needs a KB's files"),
        (("ask", COUNT, "--kb", url, "--kb", "staff.csv"), "beside other sources"),
        (("ask", COUNT, "--kb", url.replace("postgresql", "oracle")), "starts with oracle://"),
    ):
        result = run(*arguments)
        assert (said in result.err, "w0rd" in result.err) == (True, False)
    with pytest.raises(KBQAError, match="address cannot be read"):
        KBQA.open("postgresql://ada:w0rd@127.0.0.1:port/hr")
