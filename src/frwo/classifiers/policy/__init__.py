"""The best decision policy for given reward weights."""
