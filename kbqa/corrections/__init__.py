"""Storing corrections, and matching questions to them."""
