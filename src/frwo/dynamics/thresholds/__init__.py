"""Choosing thresholds from weighted examples. A score at or above its threshold is accepted."""
