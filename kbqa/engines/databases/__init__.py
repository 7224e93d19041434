"""Running queries on a database server, over its own tables."""
