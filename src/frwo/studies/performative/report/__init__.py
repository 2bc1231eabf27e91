"""The performative study's tables and figures."""
