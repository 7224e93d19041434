"""Running an app under Waitress: taking the port, and stopping in good time."""

import errno
import ipaddress
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress import create_server, wasyncore

from kbqa.errors import KBQAError
from kbqa.server.queueing import Queue
from kbqa.server.settings import MAX_BODY_BYTES, MAX_UPLOAD_BYTES, Settings

_SPARE_THREADS = 4  # beyond the queue's, for health checks and refusals
_CONNECTIONS = 500  # Windows cannot watch more than 512 sockets
# With the workers' end and the interpreter's, these stay under the 10 seconds that are promised.
_DRAIN_SECONDS, _REFUSE_SECONDS, _JOIN_SECONDS = 7.5, 0.6, 0.4
_TICK_SECONDS = 0.1
# A reply needs the interpreter lock several times, and by default waits 5 ms for it each time.
_SWITCH_SECONDS = 0.0005


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise KBQAError(
                f"Port {port} on {host} is already in use. Stop the program that has it, "
                "or choose another with --port."
            ) from error
        raise KBQAError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from error


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket, prefix: str) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if ipaddress.ip_address(host).is_unspecified else host
    path = f"/{prefix.strip('/')}".rstrip("/")
    return f"http://{f'[{host}]' if ':' in host else host}:{port}{path}/"


def run(app: Flask, listener: socket.socket, prefix: str, on_ready: Callable[[], None]) -> None:
    """Serve until SIGTERM or Ctrl-C. Then finish the requests that have arrived, or refuse them."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    channels: dict[int, Any] = {}
    settings: Settings = app.config["KBQA"]
    server = create_server(
        app,
        channels,
        sockets=[listener],
        threads=settings.queue + _SPARE_THREADS,
        connection_limit=_CONNECTIONS,
        channel_request_lookahead=1,  # it notices that a client has left only while it reads
        url_prefix=prefix,
        ident="kbqa",
        # Waitress refuses in plain text, so the app's own limit should be the one that is met.
        max_request_body_size=2 * MAX_UPLOAD_BYTES
        if settings.allow_uploads
        else 10 * MAX_BODY_BYTES,
    )
    stops: list[float] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stops.append(time.monotonic()))
    on_ready()

    # Waitress's own loop ends by cancelling the requests in its queue.
    def tick() -> None:
        wasyncore.loop(_TICK_SECONDS, use_poll=True, map=channels, count=1)

    while not stops:
        tick()
    for _ in range(_CONNECTIONS):  # those that the system has accepted, and Waitress not yet
        server.handle_accept()
    wasyncore.dispatcher.close(server)  # its own `close` would cut the replies off too
    tick()
    while len(stops) == 1 and time.monotonic() < stops[0] + _DRAIN_SECONDS and _is_busy(server):
        tick()
    line: Queue = app.extensions["kbqa-queue"]
    line.is_closed = True
    refused_by = time.monotonic() + _REFUSE_SECONDS
    while time.monotonic() < refused_by and _is_busy(server):
        tick()
    line.end_threads()
    server.task_dispatcher.set_thread_count(0)
    for channel in list(server.active_channels.values()):
        channel.handle_close()


@contextmanager
def ending_its_threads() -> Iterator[None]:
    """Waits briefly for the threads that the block started. If one goes on, ends the process.

    A thread closes its DuckDB cursor as it ends, which aborts an interpreter that is exiting.
    """
    earlier = set(threading.enumerate())
    yield
    own, by = set(threading.enumerate()) - earlier, time.monotonic() + _JOIN_SECONDS
    for thread in own:
        thread.join(max(0, by - time.monotonic()))
    if any(thread.is_alive() for thread in own):
        os._exit(0)


def _is_busy(server: Any) -> bool:
    return any(
        channel.request or channel.requests or channel.total_outbufs_len
        for channel in server.active_channels.values()
    )
