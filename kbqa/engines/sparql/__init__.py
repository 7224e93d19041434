"""A query as SPARQL 1.1, and running it at an endpoint."""
