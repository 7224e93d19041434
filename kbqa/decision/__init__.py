"""Choosing among the proposed queries, saying how sure that is, and declining with a cause."""
