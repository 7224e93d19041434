"""The query tree, its JSON and its wording in plain English."""
