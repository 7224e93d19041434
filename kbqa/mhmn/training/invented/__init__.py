"""Training questions composed over the invented tables in resources/invented."""
