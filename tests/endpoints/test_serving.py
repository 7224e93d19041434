"""The page and the HTTP API over an endpoint."""

from markupsafe import escape

from kbqa.api import load_matcher
from kbqa.server.app import app_for
from kbqa.server.live import LiveKB
from kbqa.server.settings import Settings
from kbqa.store.source import KBSource

from .asking import STAFF
from .servers import Fickle, answering

ASKED = {"q": "who is the manager of Ada Okafor?"}


def test_the_page_shows_the_sparql_and_a_failure_and_never_the_password():
    with Fickle(STAFF) as server:
        source = KBSource.of(f"sparql+http://reader:s3cr3t@{server.place}")
        client = app_for(
            LiveKB(source, load_matcher(None), poll_seconds=0), Settings()
        ).test_client()
        result = client.get("/api/ask", query_string=ASKED).json
        pages = [client.get("/", query_string=ASKED), client.get("/"), client.get("/api/overview")]
        assert escape(result["sparql"]) in pages[0].text and "The SPARQL that ran" in pages[0].text
        server.behaviour = lambda handler: handler.reply(status=401)
        pages += [client.get(route, query_string=ASKED) for route in ("/", "/api/ask")]
        assert [page.status_code for page in pages] == [200, 200, 200, 503, 503]
        assert all("refused the login" in page.text for page in pages[3:])
        assert not any("s3cr3t" in page.text for page in pages)
        server.behaviour = answering
        assert client.get("/api/ask", query_string=ASKED).json["answers"] == result["answers"]
