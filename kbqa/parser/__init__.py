"""The learned parser, which turns a question into queries."""
