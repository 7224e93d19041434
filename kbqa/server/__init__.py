"""The web page and the HTTP API."""

from kbqa.server.app import create_app

__all__ = ["create_app"]
