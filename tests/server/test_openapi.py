"""Schemathesis looks for a server error, or a reply that the description does not allow."""

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
EVERYONE = {"node": "Query", "root": "staff", "select": [{"node": "Path"}]}


@pytest.fixture(scope="module")
def description(make_app, write_staff):
    app = make_app(write_staff(), allow_teaching=True)
    return schemathesis.openapi.from_wsgi("/openapi.json", app)


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests(description, mode):
    tried = set()
    operations = [found.ok() for found in description.get_all_operations()]
    with_input = [operation for operation in operations if operation.query or operation.body]
    # A request without arguments cannot be made invalid.
    chosen = operations if mode == schemathesis.GenerationMode.POSITIVE else with_input
    for operation in chosen:

        @hypothesis.seed(1)
        @hypothesis.settings(max_examples=25, suppress_health_check=list(hypothesis.HealthCheck))
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def send(case):
            case.call_and_validate(checks=CHECKS)
            tried.add(case.operation.label)

        send()
    assert tried >= {"GET /api/ask", "POST /api/batch", "POST /api/corrections"}


@pytest.mark.parametrize(
    ("method", "path", "sent"),
    [
        ("GET", "/api/explain", {"query": {"q": "Who in Legal has a salary over 70000?"}}),
        ("GET", "/api/complete", {"query": {"q": "Ada"}}),
        ("GET", "/api/entity", {"query": {"id": "Finance"}}),
        ("POST", "/api/corrections", {"body": {"question": "Where is Ben Ito?", "reading": 0}}),
        ("GET", "/api/corrections", {}),
        ("POST", "/api/run", {"body": {"tree": EVERYONE, "all_rows": True}}),
    ],
)
def test_requests_that_name_real_things(description, method, path, sent):
    """Generated text seldom does, so these reach the fullest replies."""
    reply = description[path][method].Case(**sent).call_and_validate(checks=CHECKS)
    assert reply.status_code == 200


def test_the_description_is_valid(description):
    description.validate()
    assert description.raw_schema["paths"].keys() >= {"/api/ask", "/api/batch", "/healthz"}
