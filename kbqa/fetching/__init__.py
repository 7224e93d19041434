"""Public data sets: downloaded, verified and kept in the data folder."""

from kbqa.fetching.store import fetch, fetched_file

__all__ = ["fetch", "fetched_file"]
