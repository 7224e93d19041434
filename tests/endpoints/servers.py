"""Endpoints on loopback: Oxigraph's own server, and a small one that misbehaves on demand."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

import httpx2
from pyoxigraph import QueryResultsFormat, RdfFormat, Store

PREFIXES = """
@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
RESULTS = {"Content-Type": "application/sparql-results+json"}


class Oxigraph:
    """Each KB is a named graph of one server, which allows writing."""

    def __init__(self, port):
        self.root, self._numbers = f"http://127.0.0.1:{port}", count()
        self.http = httpx2.Client(trust_env=False)

    def graph(self, turtle):
        graph = Graph(self, quote(f"urn:graph:{next(self._numbers)}", safe=""))
        graph.add(turtle)
        return graph


class Graph(NamedTuple):
    server: Oxigraph
    name: str

    @property
    def url(self):
        return f"sparql+{self.server.root}/query?default-graph-uri={self.name}"

    def add(self, turtle):
        address = f"{self.server.root}/store?graph={self.name}"
        headers = {"Content-Type": "text/turtle"}
        self.server.http.post(
            address, content=PREFIXES + turtle, headers=headers
        ).raise_for_status()

    def dump(self):
        address = f"{self.server.root}/store?graph={self.name}"
        found = self.server.http.get(address, headers={"Accept": "application/n-triples"})
        return sorted(found.raise_for_status().text.splitlines())


class Request(NamedTuple):
    method: str
    path: str
    headers: object
    fields: dict

    @property
    def query(self):
        return self.fields["query"][0]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = parse_qs(address.query) | parse_qs(form)
        self.seen = Request(self.command, address.path, self.headers, fields)
        self.server.requests.append(self.seen)
        self.server.behaviour(self)

    do_POST = do_GET

    def result(self, form=QueryResultsFormat.JSON):
        return self.server.store.query(self.seen.query).serialize(format=form)

    def reply(self, body=b"", status=200, headers=RESULTS, length=None):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": length or len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def answering(handler):
    handler.reply(handler.result())


def capped(most, headers=()):
    def behaviour(handler):
        result = json.loads(handler.result())
        del result["results"]["bindings"][most:]
        handler.reply(json.dumps(result).encode(), headers=RESULTS | dict(headers))

    return behaviour


class Fickle(ThreadingHTTPServer):
    """`behaviour` is called with each request's handler."""

    def __init__(self, turtle="", port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.store, self.requests, self.behaviour = Store(), [], answering
        self.store.load(PREFIXES + turtle, RdfFormat.TURTLE)
        self.place = f"127.0.0.1:{self.server_port}/sparql"
        self.url = f"sparql+http://{self.place}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that has given up leaves a broken pipe."""

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
