"""Running an app under Waitress: taking the port, and stopping without dropping a request."""

import errno
import ipaddress
import logging
import signal
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from flask import Flask
from waitress import create_server, wasyncore

from kbqa.errors import KBQAError
from kbqa.server.settings import MAX_BODY_BYTES, MAX_UPLOAD_BYTES

_THREADS = 4
_CONNECTIONS = 500  # Windows cannot watch more than 512 sockets
_DRAIN_SECONDS = 10
_TICK_SECONDS = 0.2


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
    """Serve until SIGTERM or Ctrl-C, then finish the requests that have arrived."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a queue is normal under load
    channels: dict[int, Any] = {}
    largest = 2 * MAX_UPLOAD_BYTES if app.config["KBQA"].allow_uploads else 10 * MAX_BODY_BYTES
    earlier = set(threading.enumerate())
    server = create_server(
        app,
        channels,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        url_prefix=prefix,
        ident="kbqa",
        # Waitress refuses in plain text, so the app's own limit should be the one that is met.
        max_request_body_size=largest,
    )
    workers = set(threading.enumerate()) - earlier
    stops: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: stops.append(received))
    on_ready()

    # Waitress's own loop ends by cancelling the requests in its queue.
    def tick() -> None:
        wasyncore.loop(_TICK_SECONDS, use_poll=True, map=channels, count=1)

    while not stops:
        tick()
    deadline = time.monotonic() + _DRAIN_SECONDS
    for _ in range(_CONNECTIONS):  # those that the system has accepted, and Waitress not yet
        server.handle_accept()
    server.accepting = False
    tick()
    while len(stops) == 1 and time.monotonic() < deadline and _is_busy(server):
        tick()
    server.task_dispatcher.shutdown()
    wasyncore.close_all(channels)
    # A thread closes its DuckDB cursor as it ends, which aborts an interpreter that is exiting.
    for worker in workers:
        worker.join(_DRAIN_SECONDS / _THREADS)


def _is_busy(server: Any) -> bool:
    return any(
        channel.request or channel.requests or channel.total_outbufs_len
        for channel in server.active_channels.values()
    )
