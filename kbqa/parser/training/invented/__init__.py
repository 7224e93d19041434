"""Training questions with gold programs, composed over the invented tables."""
