"""Applicants pay to lift their scores to a published threshold, some more dearly than others."""
