"""Starts the web page and the HTTP API. The same as `kbqa serve`, with the same flags."""

import sys

from kbqa.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
