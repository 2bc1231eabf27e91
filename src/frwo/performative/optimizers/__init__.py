"""The seven optimizers, and what they share."""
