"""Metrics that suit any environment. Those of one environment lie beside it."""
