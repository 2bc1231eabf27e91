"""Configs, jobs, workers, the store and sessions. It knows studies by one protocol."""
