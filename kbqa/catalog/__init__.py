"""The types and relations of a KB, the same for tables and graphs."""
