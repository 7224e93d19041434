import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from ..ports import free_port
from .servers import Oxigraph


@pytest.fixture(scope="session")
def oxigraph():
    program = shutil.which("oxigraph", path=Path(sys.executable).parent) or shutil.which("oxigraph")
    if program is None:
        pytest.skip("Oxigraph's server is not installed. It comes with the dev extra.")
    server = Oxigraph(port := free_port())
    command = [program, "serve", "--bind", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                with suppress(httpx2.ConnectError):
                    server.http.get(server.root)
                    break
                time.sleep(0.05)
            yield server
        finally:
            server.http.close()
            process.kill()
