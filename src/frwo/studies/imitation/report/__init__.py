"""The imitation study's answer, tables and figures."""
