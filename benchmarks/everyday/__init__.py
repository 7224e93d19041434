"""A package, so that mypy tells this tables.py from the one in the folder above."""
