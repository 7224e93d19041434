"""The engines that run a query."""
