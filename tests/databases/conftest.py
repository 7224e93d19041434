import os

import pytest


@pytest.fixture(scope="session")
def postgresql():
    from . import servers

    with servers.postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    from . import servers

    with servers.mariadb() as server:
        yield server


@pytest.fixture(scope="session")
def trino():
    from . import servers

    place = os.environ.get("KBQA_TEST_TRINO") or pytest.skip("benchmarks/trino.sh starts Trino")
    return servers.Server("trino", "trino", f"{place}/memory", "default")


@pytest.fixture(scope="module", params=["postgresql", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)
