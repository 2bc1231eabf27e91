"""A disease spreads over a contact graph, and there are too few treatments for everyone."""
