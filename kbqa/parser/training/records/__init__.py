"""Invented tables of records, and small graphs of who does what to whom, with questions."""
