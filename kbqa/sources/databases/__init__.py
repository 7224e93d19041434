"""Readers of databases, whose tables and keys are declared."""
