"""Repeatable sweeps over the pipeline, and the tuned values that they find."""
