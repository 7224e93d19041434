"""Talking to a SPARQL endpoint, and reading a sample of its graph."""
